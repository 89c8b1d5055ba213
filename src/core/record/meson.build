sources += files(
  'decode.c',
  'decode_sample.c',
  'encode.c',
  'event_kind.c',
  'order.c',
  'queue.c',
)
