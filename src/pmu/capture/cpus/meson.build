libbpf = dependency('libbpf', version: '>=1.0', required: get_option('bpf'))
clang = find_program('clang', required: get_option('bpf'))
config.set('HAVE_BPF', libbpf.found() and clang.found())
if not config.get('HAVE_BPF')
  sources += files('absent.c')
  subdir_done()
endif

# For BPF, clang does not look in Debian's folder of the headers that differ between machines.
multiarch = run_command(clang, '-print-multiarch', check: false).stdout().strip()
bpf_object = custom_target(
  input: 'filter.bpf.c',
  output: 'filter.bpf.o',
  depfile: 'filter.bpf.d',
  command: [
    clang, '-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-ffreestanding',
    '-Wall', '-Wextra', '-Wconversion', '-Wno-missing-field-initializers',
    get_option('werror') ? '-Werror' : [],
    '-fdebug-compilation-dir=.', '-fdebug-prefix-map=' + meson.project_source_root() + '=.',
    '-DFOR_' + host_machine.cpu_family().to_upper(),
    '-I', meson.project_source_root() / 'src',
    '-idirafter', libbpf.get_variable('includedir'), '-idirafter', '/usr/include' / multiarch,
    '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
  ],
)

pmu_libraries += libbpf
sources += embed.process(bpf_object, extra_args: 'FILTER_OBJECT')
sources += files(
  'cpu_events.c',
  'cpus.c',
  'filter.c',
  'members.c',
  'occupant.c',
  'stack_copy.c',
  'stack_hints.c',
  'totals.c',
  'upkeep.c',
)
