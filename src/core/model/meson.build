sources += files(
  'announce.c',
  'backings.c',
  'chain.c',
  'history.c',
  'ingest.c',
  'numbering.c',
  'profile.c',
  'refresh_names.c',
  'sample.c',
  'stacks.c',
  'tasks.c',
)
subdir('budget')
subdir('code')
subdir('time')
