sources += files(
  'access.c',
  'debuginfod.c',
  'files.c',
  'memory_image.c',
  'process_maps.c',
  'search.c',
  'search_debug.c',
  'source_file.c',
  'users.c',
)
