# Stands in for a model until one is connected. The first scene whose `when` is in the message answers it.
- when: leaves.txt
  steps:
    - say: >-
        {"supplier": "Mistvale Leaf Traders", "number": "ML-2041", "due": "2027-03-15",
        "currency": "EUR", "net": 1050, "tax": 73.5, "total": 1123.5}
- when: pots.txt
  steps:
    - say: >-
        {"supplier": "Kiln & Kettle Pottery", "number": "KK-77", "due": "2027-04-01",
        "currency": "EUR", "net": 480, "tax": 96, "total": 756}
- when: freight.txt
  steps:
    - say: >-
        {"supplier": "Slowboat Freight", "number": "SF-3009", "due": "2027-02-28",
        "currency": "EUR", "net": 200, "tax": 40, "total": 240}
- steps:
    - say: No model is connected, so I can read only the three samples.
