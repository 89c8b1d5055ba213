sources += files(
  'advice.c',
  'cause.c',
  'cell.c',
  'columns.c',
  'history.c',
  'hot.c',
  'map.c',
  'pages.c',
  'tally.c',
  'words.c',
)
