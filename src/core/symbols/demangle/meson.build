sources += files(
  'cxx.c',
  'demangle.c',
  'rust.c',
)
