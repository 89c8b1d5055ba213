sources += files(
  'collector.c',
  'counters.c',
  'intake.c',
  'lifetimes.c',
  'loss.c',
  'ring.c',
  'ring_set.c',
)
subdir('cpus')
subdir('tables')
subdir('threads')
