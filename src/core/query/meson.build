core_sources += files(
  'branches.c',
  'calltree.c',
  'functions.c',
  'paths.c',
  'queries.c',
  'selection.c',
  'stack_sums.c',
  'tally.c',
)
