sources += files(
  'canvas.c',
  'list.c',
  'roff.c',
  'table.c',
  'theme.c',
  'widgets.c',
)
