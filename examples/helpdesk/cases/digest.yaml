- name: staff get every order of their shop
  agent: digest
  user: { id: sam, tenant: tea, roles: [staff] }
  say: Write the digest.
  model:
    - call: { list_orders: {} }
    - say: "{result}"
  expect:
    contains: [teapot, oolong]
