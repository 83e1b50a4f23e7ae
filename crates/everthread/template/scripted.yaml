# Stands in for a model until one is connected. The first scene whose `when` is in the user's message answers it.
- when: time
  steps:
    - call: { local_time: { zone: Europe/Lisbon } }
    - say: "In Lisbon it is {result}."
- steps:
    - say: "No model is connected, so this answer is scripted. Ask me for the time to see a tool run."
