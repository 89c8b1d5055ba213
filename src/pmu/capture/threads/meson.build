sources += files(
  'attach.c',
  'exit_times.c',
  'measure_operations.c',
  'run_time.c',
  'swap_guards.c',
  'switch_records.c',
  'thread_polls.c',
  'threads.c',
  'unsampled.c',
)
