unit_tests += [['base', files('test_base.c'), [core]]]
unit_tests += [['short-names', files('test_short_names.c'), [core]]]
