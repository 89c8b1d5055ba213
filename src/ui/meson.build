ui_libraries = [core, dependency('ncursesw')]
ui_sources = files(
  'actions.c',
  'canvas.c',
  'commands.c',
  'conversation.c',
  'footer.c',
  'guard.c',
  'header.c',
  'jobs.c',
  'keyboard.c',
  'list.c',
  'loop.c',
  'names.c',
  'prompt.c',
  'selecting.c',
  'terminal.c',
  'theme.c',
  'ui.c',
  'views.c',
  'widgets.c',
)

# The views
ui_sources += files(
  'views/help.c',
  'views/output.c',
  'views/trial.c',

  # Pages
  'views/pages.c',
  'views/pages_cursor.c',
  'views/pages_draw.c',
  'views/pages_grid.c',

  # Timeline, Threads, Overhead, Findings

  # Annotate
  'views/annotate.c',
  'views/annotate_draw.c',
)

ui = declare_dependency(
  link_with: static_library('ui', ui_sources, c_args: strict_warnings, dependencies: ui_libraries),
  dependencies: ui_libraries,
)
