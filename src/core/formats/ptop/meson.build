sources += files(
  'bundle.c',
  'checksum.c',
  'destination.c',
  'frame_table.c',
  'ptop_records.c',
  'recursion.c',
  'verifier.c',
  'writer.c',
)
