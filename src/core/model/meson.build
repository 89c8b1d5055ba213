core_sources += files(
  'backings.c',
  'code.c',
  'compact.c',
  'history.c',
  'profile.c',
  'sample.c',
  'saved_symbols.c',
  'stacks.c',
  'tasks.c',
)
