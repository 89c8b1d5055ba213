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
  'prompt.c',
  'roff.c',
  'selecting.c',
  'terminal.c',
  'theme.c',
  'ui.c',
  'views.c',
  'widgets.c',
)

# The views
ui_sources += files(
  'views/diff.c',
  'views/flame.c',
  'views/flame_draw.c',
  'views/functions.c',
  'views/functions_draw.c',
  'views/findings.c',
  'views/help.c',
  'views/hot_list.c',
  'views/overhead.c',
  'views/threads.c',
  'views/threads_draw.c',
  'views/timeline.c',
  'views/timeline_draw.c',
  'views/manual.c',
  'views/output.c',
  'views/picker.c',
  'views/ranking.c',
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

manuals = {
  'ANALYSIS': 'ptop-analysis.7',
  'OVERHEAD': 'ptop-overhead.7',
  'PAGES': 'ptop-pages.7',
  'REFERENCE': 'ptop.1',
}
foreach name, manual : manuals
  ui_sources += embed.process('../../man' / manual, extra_args: name)
endforeach

ui = declare_dependency(
  link_with: static_library('ui', ui_sources, c_args: strict_warnings, dependencies: ui_libraries),
  dependencies: ui_libraries,
)
