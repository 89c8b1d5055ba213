unit_tests += [['ledger', files('script.c', 'test_ledger.c'), [core]]]
unit_tests += [['schedule', files('script.c', 'test_schedule.c'), [core]]]
unit_tests += [['findings', files('script.c', 'test_findings.c'), [core]]]
unit_tests += [['time-views', files('test_views.c'), [scene]]]
