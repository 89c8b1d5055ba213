# A library of its own, so that the tests see the same views as the program.
views = declare_dependency(
  link_with: static_library('views', 'views.c', c_args: strict_warnings, dependencies: [output, ui]),
  dependencies: [output, ui],
)

sources = []
sources += files(
  'ending.c',
  'main.c',
  'option_table.c',
  'options.c',
  'recording.c',
  'result.c',
  'run.c',
  'save.c',
  'screens.c',
  'signals.c',
)
subdir('commands')

ptop = executable(
  'ptop',
  sources,
  c_args: strict_warnings,
  dependencies: [core, pmu, views],
  install: true,
)
