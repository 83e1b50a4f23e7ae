- name: the librarian looks the facts up, and the topic is remembered
  agent: research
  turns:
    - say: Research how coffee came to London
      model: # The agent and its subagent take their steps from one list.
        - call: { task: { subagent: librarian, input: When did coffee reach London? } }
        - call: { search_notes: { keyword: London } }
        - say: "{result}"
        - call:
            - readSkill: { name: brief }
            - remember:
                content: The user has researched coffee in London.
                data: { subject: coffee in London, predicate: researched, value: true }
        - say: London's first coffee house opened in 1652.
      expect:
        calls: [{ task: { subagent: librarian } }, { readSkill: { name: brief } }, remember]
        contains: "1652"
    - say: What have I researched?
      model:
        - call: { recall: {} }
        - say: "{result}"
      expect:
        contains: coffee
