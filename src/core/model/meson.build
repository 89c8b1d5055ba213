sources += files(
  'backings.c',
  'chain.c',
  'history.c',
  'ingest.c',
  'late_names.c',
  'numbering.c',
  'profile.c',
  'sample.c',
  'stacks.c',
  'tasks.c',
)
subdir('budget')
subdir('code')
subdir('time')
