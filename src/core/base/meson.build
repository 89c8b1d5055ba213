core_sources += files(
  'buffer.c',
  'error.c',
  'file.c',
  'intern.c',
  'log.c',
  'map.c',
  'memory.c',
  'small_map.c',
  'text.c',
  'thread.c',
  'units.c',
)
