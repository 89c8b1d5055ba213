sources += files(
  'backlog.c',
  'checkpoint.c',
  'chunks.c',
  'rebase.c',
  'restore.c',
  'state_rules.c',
  'sweep.c',
)
