sources += files(
  'command.c',
  'family.c',
  'process_list.c',
  'procfs.c',
  'sleepers.c',
  'snapshot.c',
  'target.c',
  'usage.c',
)
