unit_tests += [['perfdata', files('test_perfdata.c'), [core]]]
