unit_tests += [['disassemble', files('test_disassemble.c'), [core]]]
