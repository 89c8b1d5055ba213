# The shared libarchive loads libxml2 and ICU, which slows every start and takes 35 MiB of address
# space. Its raw reader needs neither, so the static one is used where a distribution has it.
archive = compiler.find_library('archive', static: true, required: false)
bzip2 = compiler.find_library('bz2', required: false)
libraries += archive.found() and bzip2.found() ? [archive, bzip2] : dependency('libarchive')
libraries += [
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
