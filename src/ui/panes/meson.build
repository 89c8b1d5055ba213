sources += files(
  'help.c',
  'manual.c',
  'output.c',
  'picker.c',
  'trial.c',
)
