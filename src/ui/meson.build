ui_libraries = [core, dependency('ncursesw')]
ui_sources = files(
)

ui = declare_dependency(
  link_with: static_library('ui', ui_sources, c_args: strict_warnings, dependencies: ui_libraries),
  dependencies: ui_libraries,
)
