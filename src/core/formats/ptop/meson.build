sources += files(
  'blocks.c',
  'bundle.c',
  'destination.c',
  'ptop_records.c',
  'record_fields.c',
  'recursion.c',
  'seal.c',
  'writer.c',
)
