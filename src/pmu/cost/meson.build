sources += files(
  'measure_sample.c',
  'overhead_limit.c',
  'patches.c',
  'stopwatch.c',
  'total_cost.c',
  'unit_costs.c',
)
