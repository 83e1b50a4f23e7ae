# Stands in for a model until one is connected. The first scene whose `when` is in the user's message answers it.
- when: broken
  steps:
    - call: { refund: { order_id: A-1001, amount: 89 } } # Above 50, so it waits for staff.
    - say: "Here is how the refund went: {result}"
- when: refund
  steps:
    - call: { refund: { order_id: A-1002, amount: 12.5 } }
    - say: "Here is how the refund went: {result}"
- when: order
  steps:
    - call: { lookup_order: { order_id: A-1001 } }
    - say: "I found your order: {result}"
- steps:
    - say: "Hello! No model is connected, so this answer is scripted. Ask about order A-1001, ask for a refund, or report a broken teapot."
