unit_tests += [
  ['wire', files('test_wire.c'), [core]],
  ['order', files('test_order.c'), [core]],
]
