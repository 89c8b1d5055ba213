libraries += [dependency('libunwind-generic')]

sources += files(
  'aarch64.c',
  'call_sites.c',
  'conventions.c',
  'expression.c',
  'fast_path.c',
  'reference.c',
  'rules.c',
  'table.c',
  'trail.c',
  'unwinder.c',
  'walk.c',
  'x86_64.c',
  'x86_code.c',
)
