sources += files(
  'digest.c',
  'ledger.c',
  'life.c',
  'pool.c',
  'schedule.c',
  'track.c',
)
