sources += files(
  'decode.c',
  'decode_sample.c',
  'encode.c',
  'order.c',
)
