# A library of its own, so that the tests see the same views as the program.
views = declare_dependency(
  link_with: static_library('views', 'views.c', c_args: strict_warnings, dependencies: [output, ui]),
  dependencies: [output, ui],
)

sources = []
sources += files(
  'ending.c',
  'main.c',
  'message.c',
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

# A sanitizer brings its own allocator.
if get_option('b_sanitize') == 'none'
  sources += files('allocator.c')
endif

ptop = executable(
  'ptop',
  sources,
  c_args: strict_warnings,
  dependencies: [core, pmu, views],
  install: true,
)
