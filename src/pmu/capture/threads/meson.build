sources += files(
  'attach.c',
  'attachment.c',
  'exits.c',
  'lifetimes.c',
  'polling.c',
  'run_time.c',
  'sleepers.c',
  'spawners.c',
  'unsampled.c',
)
