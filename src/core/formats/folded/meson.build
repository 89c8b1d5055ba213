sources += files(
  'folded.c',
  'line.c',
  'names.c',
  'survey.c',
)
