sources += files(
  'ledger.c',
  'schedule.c',
  'track.c',
)
