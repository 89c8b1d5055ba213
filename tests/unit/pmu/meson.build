unit_tests += [
  ['event-syntax', files('test_syntax.c', 'script.c'), [pmu]],
  ['event-opening', files('test_opening.c', 'script.c'), [pmu]],
  ['collecting', files('test_collecting.c', 'script.c'), [pmu]],
  ['unsampled', files('test_unsampled.c'), [pmu]],
  ['calibration', files('test_calibration.c', 'script.c'), [pmu]],
  ['patches', files('test_patches.c'), [pmu]],
]
