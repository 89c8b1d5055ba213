sources += files(
  'backings.c',
  'chain.c',
  'history.c',
  'journal.c',
  'numbering.c',
  'profile.c',
  'replay.c',
  'sample.c',
  'save.c',
  'save_places.c',
  'stacks.c',
  'tasks.c',
)
subdir('budget')
subdir('code')
subdir('time')
