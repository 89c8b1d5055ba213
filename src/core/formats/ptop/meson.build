sources += files(
  'blocks.c',
  'bundle.c',
  'destination.c',
  'frame_table.c',
  'ptop_records.c',
  'record_fields.c',
  'recursion.c',
  'seal.c',
  'writer.c',
)
