sources += files(
  'analyser.c',
  'credentials.c',
  'hybrid.c',
  'paces.c',
  'precise.c',
  'stack_step.c',
  'worker.c',
)
