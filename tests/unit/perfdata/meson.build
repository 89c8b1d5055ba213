unit_tests += [
  ['perfdata', files('test_perfdata.c'), [core]],
  ['recursion', files('test_recursion.c'), [core]],
  ['save', files('../model/made_up.c', 'test_save.c'), [scene, output]],
]
