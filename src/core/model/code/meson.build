sources += files(
  'code.c',
  'functions.c',
  'inlined.c',
  'labels.c',
  'saved_calls.c',
  'saved_symbols.c',
)
