ui_libraries = [core, dependency('ncursesw')]
sources = []
sources += files(
  'loop.c',
  'ui.c',
)
subdir('frame')
subdir('panes')
subdir('terminal')
subdir('views')
subdir('widgets')

manuals = {
  'ANALYSIS': 'ptop-analysis.7',
  'OVERHEAD': 'ptop-overhead.7',
  'PAGES': 'ptop-pages.7',
  'REFERENCE': 'ptop.1',
}
foreach name, manual : manuals
  sources += embed.process('../../man' / manual, extra_args: name)
endforeach

ui = declare_dependency(
  link_with: static_library('ui', sources, c_args: strict_warnings, dependencies: ui_libraries),
  dependencies: ui_libraries,
)
