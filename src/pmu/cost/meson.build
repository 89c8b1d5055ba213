sources += files(
  'budget.c',
  'calibrate.c',
  'calibrate_tasks.c',
  'cost.c',
  'patches.c',
  'prices.c',
)
