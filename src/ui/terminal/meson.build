sources += files(
  'guard.c',
  'keyboard.c',
  'terminal.c',
)
