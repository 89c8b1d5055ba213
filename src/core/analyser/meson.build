core_sources += files(
  'analyser.c',
  'precise.c',
  'hybrid.c',
  'stack_step.c',
  'user_watch.c',
  'worker.c',
)
