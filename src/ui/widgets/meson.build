sources += files(
  'canvas.c',
  'list.c',
  'roff.c',
  'theme.c',
  'widgets.c',
)
