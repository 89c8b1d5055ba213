core_sources += files(
  'diff.c',
  'branches.c',
  'calltree.c',
  'functions.c',
  'paths.c',
  'queries.c',
  'selection.c',
  'stack_sums.c',
  'tally.c',
)
