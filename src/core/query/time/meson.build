sources += files(
  'counters.c',
  'gaps.c',
  'overhead.c',
  'threads.c',
  'timeline.c',
)
