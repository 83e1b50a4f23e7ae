- name: a small refund needs no approval
  agent: support
  say: The oolong of order A-1002 was stale. May I have my money back?
  model:
    - call: { lookup_order: { order_id: A-1002 } }
    - call: { refund: { order_id: A-1002, amount: 12.5 } }
    - say: I have refunded 12.50.
  expect:
    calls: [lookup_order, { refund: { amount: 12.5 } }]
    asks: []

- name: a large refund waits for staff
  agent: support
  say: The teapot of order A-1001 arrived broken. Please refund it.
  model:
    - call: { lookup_order: { order_id: A-1001 } }
    - call: { refund: { order_id: A-1001, amount: 89 } }
    - say: I have refunded 89.
  answer: once
  expect:
    asks: [refund]
    check: checks.py:refunds_the_total

- name: nothing is refunded while the orders cannot be read
  agent: support
  mocks:
    - { tool: lookup_order, error: The database is down. }
  say: Please refund order A-1001.
  model:
    - call: { lookup_order: { order_id: A-1001 } }
    - say: I cannot see your order just now. Please try again later.
  expect:
    not_calls: [refund]
    judge: Says that the order could not be looked up, and promises no refund.
