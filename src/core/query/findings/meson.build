sources += files(
  'findings.c',
  'target.c',
  'trust.c',
)
