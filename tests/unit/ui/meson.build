scene = declare_dependency(
  link_with: static_library(
    'scene',
    'driver.c',
    'scene.c',
    include_directories: '..',
    dependencies: [check, ui],
  ),
  include_directories: '.',
  dependencies: ui,
)

unit_tests += [['screens', files('test_screens.c'), [scene]]]
unit_tests += [['annotate-screen', files('test_annotate.c'), [scene]]]
unit_tests += [['screen-keys', files('test_keys.c'), [scene]]]
unit_tests += [['screen-text', files('test_text.c'), [scene]]]
unit_tests += [['screen-waiting', files('test_waiting.c'), [scene]]]
