# Stands in for a model until one is connected. The first scene whose `when` is in the user's message answers it.
- when: broken
  steps:
    - call: { refund: { order_id: "1001", amount: 89 } } # Above 50, so it waits for staff.
    - say: "Here is how the refund went: {result}"
- when: compensation
  steps:
    - call: { refund: { order_id: "1001", amount: 5000 } } # `before_tool` denies it.
    - say: "Here is how the refund went: {result}"
- when: digest
  steps:
    - call: { list_orders: {} }
    - say: "Good morning. The shop's orders: {result}"
- when: order
  steps:
    - call: { list_orders: {} }
    - say: "Your orders: {result}"
- steps:
    - say: "No model is connected, so this answer is scripted. I read: {input}"
