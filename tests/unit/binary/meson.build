unit_tests += [
  ['symbols', files('test_symbols.c'), [core]],
  ['demangle', files('test_demangle.c'), [core]],
  ['kallsyms', files('test_kallsyms.c'), [core]],
  ['jit-map', files('test_jit_map.c'), [core]],
  ['damaged-binaries', files('test_damaged.c'), [core]],
]
