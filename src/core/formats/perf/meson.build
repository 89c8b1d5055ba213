sources += files(
  'attrs.c',
  'features.c',
  'header.c',
  'importer.c',
  'run_and_events.c',
  'samples.c',
  'scanner.c',
  'simpleperf.c',
  'source.c',
  'verbatim.c',
)
