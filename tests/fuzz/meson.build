fuzz_support = static_library('fuzz', 'fuzz.c', dependencies: core)
foreach name, layers : {
  'decoder': [],
  'reader': [],
  'folded': [],
  'jit_map': [],
  'event_syntax': [pmu],
  'report': [views],
}
  if get_option('fuzzers')
    executable(
      name,
      name + '.c',
      link_with: fuzz_support,
      link_args: '-fsanitize=fuzzer',
      dependencies: [core] + layers,
    )
  else
    # Any build shows that they still compile.
    static_library('fuzz-' + name, name + '.c', dependencies: [core] + layers)
  endif
endforeach
