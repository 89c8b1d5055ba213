sources += files(
  'advice.c',
  'cause.c',
  'columns.c',
  'describe.c',
  'heatmap.c',
  'heatmap_cell.c',
  'heatmap_history.c',
  'hot_set.c',
  'pages.c',
  'tally.c',
)
