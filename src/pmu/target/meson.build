sources += files(
  'command.c',
  'family.c',
  'process_list.c',
  'procfs.c',
  'scope.c',
  'snapshot.c',
  'usage.c',
)
