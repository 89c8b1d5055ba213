sources += files(
  'annotate.c',
  'code.c',
  'columns.c',
  'find.c',
  'fold.c',
  'hot.c',
  'lines.c',
  'rows.c',
  'visits.c',
  'words.c',
)
