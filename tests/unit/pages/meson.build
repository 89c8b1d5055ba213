unit_tests += [['pages', files('test_pages.c'), [core]]]
unit_tests += [['hugepages', files('test_hugepages.c'), [core]]]
