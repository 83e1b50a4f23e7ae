# `{result}` and `{input}` in a step are what the model was sent, so these cases see what the hooks let through.
- name: a customer sees their own shop's orders, without the card
  agent: support
  user: { id: alice, tenant: bikes }
  say: Where is my order?
  model:
    - call: { list_orders: {} }
    - say: "Your orders: {result}"
  expect:
    contains: [helmet, "[card]"]

- name: the model never reads a card number
  agent: support
  user: { id: alice, tenant: tea }
  say: My card is 4111 1111 1111 1111
  model:
    - say: "I read: {input}"
  expect:
    contains: My card is [card]

- name: a hook refuses a huge refund before staff are asked
  agent: support
  user: { id: alice, tenant: tea }
  say: I want 5000 in compensation for order 1001
  model:
    - call: { refund: { order_id: "1001", amount: 5000 } }
    - say: "{result}"
  expect:
    asks: []
    contains: 500 at most
