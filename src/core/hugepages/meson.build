sources += files(
  'collapse.c',
  'evidence.c',
  'plan.c',
  'smaps.c',
  'verdict.c',
)
