unit_tests += [['unwind-fixtures', files('test_fixtures.c'), [core]]]
if host_machine.cpu_family() == 'x86_64'
  unit_tests += [['unwind-stepping', files('test_stepping.c'), [core]]]
  unit_tests += [['unwind-precise', files('test_precise.c'), [pmu]]]
  unit_tests += [['unwind-precise-kernel', files('test_precise_kernel.c'), [core]]]
endif
