# Programs whose profile is known. They are built the same way whatever ptop is built with.
workload_options = ['b_sanitize=none', 'b_lto=false', 'b_coverage=false', 'optimization=2', 'debug=true']
workload_flags = ['-fomit-frame-pointer', '-fno-optimize-sibling-calls']

# Name, sources, compiler flags, linker flags.
workload_table = [
  ['split', ['split.c'], ['-fPIE'], ['-pie']],
  ['split-fixed', ['split.c'], ['-fno-PIE'], ['-no-pie']],
  ['split-static', ['split.c'], [], ['-static']],
  ['jit', ['jit.c'], [], []],
  ['named', ['named.c'], [], []],
  ['turns', ['turns.c'], [], ['-ldl']],
  ['moved-text', ['moved_text.c'], ['-fPIE'], ['-pie', '-Wl,-z,max-page-size=0x200000']],
  ['split-fp', ['split.c'], ['-O0', '-fno-omit-frame-pointer'], []],
  ['tasks', ['tasks.c'], [], []],
  ['spawner', ['spawner.c'], [], []],
  ['rally', ['rally.c'], [], []],
  ['depths', ['depths.c'], [], []],
  ['depths-with-data', ['depths.c'], ['-DOWN_DATA_BYTES=921600'], []],
  ['two-ways', ['two_ways.c'], [], []],
  ['call-tree', ['../../bench/call_tree.c'], [], []],
  ['inner-stack', ['inner_stack.c'], [], ['-Wl,-z,now']],
  ['calls', ['calls.c'], ['-foptimize-sibling-calls'], []],
  ['calls-fp', ['calls.c'], ['-foptimize-sibling-calls', '-fno-omit-frame-pointer'], []],
  ['short-loop-turns', ['short_loop.c'], ['-DWORK=take_turns'], []],
  ['short-loop-recursion', ['short_loop.c'], ['-DWORK=recurse'], []],
  ['phases', ['phases.c'], [], []],
  ['shutdown', ['shutdown.c'], [], []],
  ['shapes', ['shapes.c'], [], ['-Wl,-z,lazy']],
  ['shapes-static', ['shapes.c'], [], ['-static']],
  ['shapes-debug-frame', ['shapes.c'], ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables', '-DIN_DEBUG_FRAME'], ['-static']],
]
workload_table += [
  ['page-code', ['page_code.c'], [], []],
  ['page-touches', ['page_touches.c'], [], []],
  ['big-text-aligned', ['big_text.c'], [], ['-Wl,-z,max-page-size=0x200000', '-Wl,-z,noseparate-code']],
  # At a fixed address, since a random one is aligned now and then.
  ['big-text-unaligned', ['big_text.c'], ['-fno-PIE'], ['-no-pie', '-Wl,-Ttext-segment=0x410000']],
]
# Not a compiler check: meson would remember its failure after lld had been installed.
if find_program('ld.lld', required: false).found()
  workload_table += [['split-lld', ['split.c'], [], ['-fuse-ld=lld']]]
endif

# Fedora keeps the static C library in a package that ptop itself does not need.
links_statically = compiler.has_link_argument('-static')

workloads = []
foreach workload : workload_table
  if '-static' in workload[3] and not links_statically
    continue
  endif
  workloads += executable(
    workload[0],
    workload[1],
    c_args: workload_flags + workload[2],
    link_args: workload[3],
    dependencies: dependency('threads'),
    override_options: workload_options,
  )
endforeach
workloads += shared_module(
  'fake-cycles',
  'fake_cycles.c',
  link_args: '-ldl',
  override_options: workload_options,
)
