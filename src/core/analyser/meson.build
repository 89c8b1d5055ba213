sources += files(
  'analyser.c',
  'call_rates.c',
  'credentials.c',
  'hybrid.c',
  'precise.c',
  'stack_step.c',
  'worker.c',
)
