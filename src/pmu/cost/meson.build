sources += files(
  'measure_sample.c',
  'overhead_limit.c',
  'patches.c',
  'total_cost.c',
  'unit_costs.c',
)
