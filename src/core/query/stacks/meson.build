sources += files(
  'branches.c',
  'calltree.c',
  'diff.c',
  'functions.c',
  'hottest.c',
  'inlining.c',
  'pairing.c',
  'paths.c',
  'stack_list.c',
  'stack_sums.c',
  'tally.c',
)
