sources += files(
  'collector.c',
  'loss.c',
  'queue.c',
  'ring.c',
  'stack_tops.c',
)
subdir('threads')
