sources += files(
  'debug_info.c',
  'inlined_name.c',
  'lines.c',
)
