libraries += [dependency('libzstd'), dependency('liblzma'), dependency('zlib')]

sources += files(
  'input.c',
  'reader.c',
  'unpack.c',
)
subdir('folded')
subdir('perf')
subdir('ptop')
