core_sources += files(
  'analyser.c',
  'precise.c',
  'stack_step.c',
  'worker.c',
)
