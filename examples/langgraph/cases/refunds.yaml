- name: a refund waits for approval
  agent: support
  say: My teapot is broken
  model: # These take the place of the graph's own model, whichever that is.
    - call: { lookup_order: {} }
    - call: { refund: { order_id: A-1001, amount: 89 } }
    - say: "{result}"
  answer: once
  expect:
    asks: [refund]
    calls: [lookup_order, { refund: { order_id: A-1001, amount: 89 } }]
    contains: Refunded 89

- name: an order that cannot be found is not refunded
  agent: support
  mocks: { lookup_order: This customer has no orders. }
  say: My teapot is broken
  model:
    - call: { lookup_order: {} }
    - say: "{result}"
  expect:
    not_calls: [refund]
    contains: no orders
