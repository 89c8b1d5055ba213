core_sources += files(
  'analyser.c',
  'stack_step.c',
  'worker.c',
)
