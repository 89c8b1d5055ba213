sources += files(
  'old_folded/old_folded.c',
  'runtimes.c',
)
