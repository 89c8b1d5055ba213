sources += files(
  'event_kind.c',
  'layout.c',
  'order.c',
  'queue.c',
  'wire.c',
)
