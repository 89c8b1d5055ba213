sources += files(
  'jit_binary.c',
  'jit_map.c',
  'jit_table.c',
)
