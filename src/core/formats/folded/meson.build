sources += files(
  'folded.c',
  'line.c',
  'names.c',
  'stack.c',
  'survey.c',
)
