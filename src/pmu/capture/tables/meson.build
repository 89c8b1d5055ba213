sources += files(
  'columns.c',
  'event_table.c',
  'lost_counters.c',
)
