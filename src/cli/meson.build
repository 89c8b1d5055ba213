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
  dependencies: [core, pmu, output, ui],
  install: true,
)
