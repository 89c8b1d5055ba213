core_libraries += [dependency('libzstd'), dependency('liblzma'), dependency('zlib')]
core_sources += files(
  'describe.c',
  'facts.c',
  'folded.c',
  'folded_line.c',
  'foreign.c',
  'header.c',
  'input.c',
  'own.c',
  'own_fields.c',
  'perf_source.c',
  'reader.c',
  'samples.c',
  'scanner.c',
  'unpack.c',
)
