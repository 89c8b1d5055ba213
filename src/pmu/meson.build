pmu_libraries = [core]
sources = []
sources += files(
  'abilities.c',
  'kernel.c',
  'recorder.c',
)
subdir('capture')
subdir('cost')
subdir('events')
subdir('target')

libpfm = compiler.find_library('pfm', has_headers: 'perfmon/pfmlib.h', required: get_option('libpfm'))
config.set('HAVE_LIBPFM', libpfm.found())
pmu_libraries += libpfm

pmu = declare_dependency(
  link_with: static_library('pmu', sources, c_args: strict_warnings, dependencies: pmu_libraries),
  dependencies: pmu_libraries,
)
