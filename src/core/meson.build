# Each folder is a library, which may include only those before it. `./dev lint` checks that.
libraries = [dependency('threads'), compiler.find_library('m')]
core_parts = []
foreach folder : [
  'base',
  'table',
  'record',
  'formats',
  'symbols',
  'unwind',
  'runtimes',
  'model',
  'backlog',
  'analyser',
  'query',
  'hugepages',
]
  sources = []
  subdir(folder)
  core_parts += static_library(
    'core-' + folder,
    sources,
    c_args: strict_warnings,
    include_directories: source_root,
    dependencies: libraries,
  )
endforeach

core = declare_dependency(
  link_with: core_parts,
  include_directories: source_root,
  dependencies: libraries,
)
