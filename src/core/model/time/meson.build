sources += files(
  'digest.c',
  'ledger.c',
  'life.c',
  'schedule.c',
  'track.c',
)
