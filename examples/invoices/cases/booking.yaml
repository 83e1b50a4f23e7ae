- name: a total that does not add up is asked about
  agent: mailroom
  turns:
    - say: Please book this.
      attach: [samples/pots.txt]
      expect:
        contains: Received pots.txt
    - route: /invoices#workflow
      input: {}
      model: # The reader's reply, in its child run.
        - say: >-
            {"supplier": "Kiln & Kettle Pottery", "number": "KK-77", "due": "2027-04-01",
            "currency": "EUR", "net": 480, "tax": 96, "total": 756}
      answer: 576
      expect:
        asks: [net and tax make 576.00]
        calls: [{ book: { number: KK-77, total: 576 } }]

- name: the reader copies a wrong total as it is printed
  agent: reader
  say: Read this.
  attach: [samples/pots.txt]
  model:
    - say: >-
        {"supplier": "Kiln & Kettle Pottery", "number": "KK-77", "due": "2027-04-01",
        "currency": "EUR", "net": 480, "tax": 96, "total": 756}
  expect:
    output: { due: "2027-04-01", total: 756 }
