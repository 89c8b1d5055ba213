check = dependency('check', required: get_option('tests'))
if not check.found()
  subdir_done()
endif

# Each folder adds [name, sources, layers] for each of its test programs.
unit_tests = []
subdir('base')
subdir('pmu')
subdir('ui')
subdir('perfdata')
subdir('pages')
subdir('record')
subdir('model')
subdir('time')
subdir('binary')
subdir('unwind')
subdir('annotate')

unit_main = static_library('unit', 'unit.c', dependencies: [check, core])
foreach unit : unit_tests
  program = executable(
    'test-' + unit[0],
    unit[1],
    include_directories: '.',
    link_with: unit_main,
    dependencies: [check] + unit[2],
  )
  test(unit[0], program, suite: 'unit', env: test_environment, depends: workloads, timeout: 900)
endforeach
