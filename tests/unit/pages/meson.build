unit_tests += [['pages', files('test_pages.c'), [core]]]
unit_tests += [['hugepages', files('test_hugepages.c'), [core]]]
unit_tests += [['pages-view', files('test_view.c'), [scene]]]
