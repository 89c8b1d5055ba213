sources += files(
  'queries.c',
  'selection.c',
  'summary.c',
)
subdir('annotate')
subdir('findings')
subdir('pages')
subdir('stacks')
subdir('time')
