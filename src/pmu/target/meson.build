sources += files(
  'command.c',
  'command_tree.c',
  'process_list.c',
  'procfs.c',
  'snapshot.c',
  'target.c',
  'usage.c',
)
