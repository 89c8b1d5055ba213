sources += files(
  'event_kind.c',
  'fields.c',
  'layout.c',
  'order.c',
  'queue.c',
  'recent_chains.c',
  'wire.c',
)
