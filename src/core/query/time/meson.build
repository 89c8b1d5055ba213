sources += files(
  'counters.c',
  'gaps.c',
  'overhead.c',
  'reads.c',
  'slices.c',
  'thread_columns.c',
  'thread_strips.c',
  'threads.c',
  'timeline.c',
)
