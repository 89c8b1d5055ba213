sources += files(
  'attach.c',
  'columns.c',
  'event_table.c',
  'exit_times.c',
  'lost_counters.c',
  'measure_operations.c',
  'run_time.c',
  'swap_guards.c',
  'threads.c',
  'unsampled.c',
)
