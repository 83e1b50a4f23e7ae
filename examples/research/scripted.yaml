# Stands in for a model until one is connected. The first scene whose `when` is in the user's message answers it.
# A subagent's user message is the `input` of its task.
- when: what do the notes say about tea
  steps:
    - call: { search_notes: { keyword: tea } }
    - say: "{result}"
- when: history of tea
  steps:
    - call:
        - writeTodos:
            todos:
              - { content: Gather the facts, status: in_progress }
              - { content: Write the brief, status: pending }
        - recall: { query: researched }
    - call:
        - task: { subagent: librarian, input: "What do the notes say about tea?" }
        - readSkill: { name: brief }
    - call:
        - remember:
            content: The user has researched the history of tea.
            data: { subject: history of tea, predicate: researched, value: true }
        - writeTodos:
            todos:
              - { content: Gather the facts, status: completed }
              - { content: Write the brief, status: completed }
    - say: |-
        Tea began in China and spread by trade.

        - 8th century: Lu Yu writes The Classic of Tea.
        - Early 17th century: Dutch traders bring tea to Europe.
        - 1830s: the British begin to grow it in Assam.
- when: remember
  steps:
    - call: { recall: {} }
    - say: "This is what I remember: {result}"
- steps:
    - say: 'No model is connected, so this answer is scripted. Try "Research the history of tea", then "What do you remember?"'
