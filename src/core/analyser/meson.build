sources += files(
  'analyser.c',
  'call_rates.c',
  'callchains.c',
  'credentials.c',
  'hybrid.c',
  'precise.c',
  'relay.c',
  'worker.c',
)
