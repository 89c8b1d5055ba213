libraries += [
  dependency('libarchive'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('zlib'),
]

sources += files(
  'input.c',
  'reader.c',
  'unpack.c',
)
subdir('folded')
subdir('perf')
subdir('ptop')
