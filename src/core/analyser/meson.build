sources += files(
  'analyser.c',
  'hybrid.c',
  'paces.c',
  'precise.c',
  'stack_step.c',
  'user_watch.c',
  'worker.c',
)
