sources += files(
  'buffer.c',
  'error.c',
  'file.c',
  'intern.c',
  'log.c',
  'map.c',
  'memory.c',
  'small_map.c',
  'suffix_buffer.c',
  'text.c',
  'thread.c',
  'units.c',
)

subdir('names')
