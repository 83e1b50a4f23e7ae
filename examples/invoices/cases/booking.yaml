- name: a total that does not add up is asked about
  agent: mailroom
  turns:
    - input:
        messages:
          - role: user
            content:
              - type: file
                file: { filename: pots.txt, file_data: "data:text/plain;base64,S0stNzc6IG5ldCA0ODAsIHRheCA5NiwgdG90YWwgNzU2IEVVUg==" }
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
  say: "Kiln & Kettle Pottery, invoice KK-77, due 1 April 2027. Net 480, tax 96, total 756 EUR."
  model:
    - say: >-
        {"supplier": "Kiln & Kettle Pottery", "number": "KK-77", "due": "2027-04-01",
        "currency": "EUR", "net": 480, "tax": 96, "total": 756}
  expect:
    output: { due: "2027-04-01", total: 756 }
