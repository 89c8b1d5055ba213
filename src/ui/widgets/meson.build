sources += files(
  'canvas.c',
  'input.c',
  'list.c',
  'roff.c',
  'table.c',
  'theme.c',
  'widgets.c',
)
