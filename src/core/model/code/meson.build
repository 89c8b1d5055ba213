sources += files(
  'code.c',
  'functions.c',
  'inlined.c',
  'labels.c',
  'late_names.c',
  'recorded_names.c',
  'saved_calls.c',
  'saved_symbols.c',
)
