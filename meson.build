project(
  'ptop',
  'c',
  version: '0.1.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

compiler = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', language: 'c')

# For the source alone; tests and workloads get the usual warnings.
strict_warnings = compiler.get_supported_arguments(
  '-Wcast-qual',
  '-Wconversion',
  '-Wformat=2',
  '-Wimplicit-fallthrough',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wsign-conversion',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
)
# snprintf is used to cut a text to fit, and a table's columns leave out the members that are 0.
add_project_arguments(
  compiler.get_supported_arguments('-Wno-format-truncation', '-Wno-missing-field-initializers'),
  language: 'c',
)

config = configuration_data()
config.set_quoted('PTOP_VERSION', meson.project_version())

subdir('src')
subdir('man')
subdir('data')
if get_option('tests').allowed()
  subdir('tests')
endif
if get_option('fuzzers') or get_option('tests').allowed()
  subdir('tests/fuzz')
endif
