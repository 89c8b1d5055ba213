ui_libraries = [core, dependency('ncursesw')]
ui_sources = files(
  'actions.c',
  'views.c',
)

# The views
ui_sources += files(
  # Pages

  # Timeline, Threads, Overhead, Findings

  # Annotate
)

ui = declare_dependency(
  link_with: static_library('ui', ui_sources, c_args: strict_warnings, dependencies: ui_libraries),
  dependencies: ui_libraries,
)
