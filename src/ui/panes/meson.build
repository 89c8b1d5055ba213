sources += files(
  'conversation.c',
  'help.c',
  'manual.c',
  'output.c',
  'picker.c',
  'trial.c',
)
