# `everthread test` tries these with the replies under `model`, and `everthread eval` with a real model.
- name: the time comes from the tool
  agent: assistant
  mocks: { local_time: "Monday 09:30" }
  turns:
    - say: What time is it in Lisbon?
      model:
        - call: { local_time: { zone: Europe/Lisbon } }
        - say: "It is {result}."
      expect:
        calls: [{ local_time: { zone: Europe/Lisbon } }]
        contains: "9:30"
