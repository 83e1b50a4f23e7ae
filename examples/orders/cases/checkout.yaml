- name: a teapot is charged with consent, and ships after a day of packing
  agent: basket
  turns:
    - say: A teapot and some oolong
      expect:
        contains: teapot, oolong
    - route: /checkout#workflow
      input: { packing_seconds: 86400 } # A case does not wait for a sleep.
      answer: once
      expect:
        asks: [charge]
        output: { status: shipped, receipt: { amount: 101.5 } }

- name: an order does not ship if the card is declined
  agent: basket
  mocks:
    - { tool: charge, error: The card was declined. }
  turns:
    - say: A cup
    - route: /checkout#workflow
      input: {}
      expect:
        output: { status: unpaid }

- name: an empty basket is not charged
  route: /checkout#workflow
  expect:
    calls: []
    output: { status: empty }
