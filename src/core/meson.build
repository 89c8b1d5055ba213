core_sources = []
core_libraries = [dependency('threads'), compiler.find_library('m')]

subdir('base')
subdir('record')
subdir('perfdata')
subdir('binary')
subdir('unwind')
subdir('model')
subdir('query')
subdir('hugepages')
subdir('analyser')

core = declare_dependency(
  link_with: static_library(
    'core',
    core_sources,
    c_args: strict_warnings,
    include_directories: source_root,
    dependencies: core_libraries,
  ),
  include_directories: source_root,
  dependencies: core_libraries,
)
