sources += files(
  'attrs.c',
  'carried.c',
  'describe.c',
  'features.c',
  'foreign.c',
  'header.c',
  'samples.c',
  'scanner.c',
  'simpleperf.c',
  'source.c',
)
