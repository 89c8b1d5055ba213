sources += files(
  'jit_map.c',
  'jit_table.c',
)
