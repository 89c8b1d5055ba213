check = dependency('check', required: get_option('tests'))
if not check.found()
  subdir_done()
endif

# The folders mirror src. core/model/tasks is the program core/model/test_tasks.c.
unit_tests = [
  'core/analyser/relay',
  'core/backlog/backlog',
  'core/base/base',
  'core/base/short_names',
  'core/formats/perfdata',
  'core/formats/recursion',
  'core/hugepages/hugepages',
  'core/model/budget',
  'core/model/churn',
  'core/model/churn_code',
  'core/model/companion',
  'core/model/digest',
  'core/model/facts',
  'core/model/ledger',
  'core/model/named_frames',
  'core/model/sent_names',
  'core/model/schedule',
  'core/model/tasks',
  'core/query/findings',
  'core/query/pages',
  'core/query/queries',
  'core/query/weights',
  'core/record/event_kind',
  'core/record/order',
  'core/record/queue',
  'core/record/wire',
  'core/symbols/damaged',
  'core/symbols/demangle',
  'core/symbols/disassemble',
  'core/symbols/jit_map',
  'core/symbols/kallsyms',
  'core/symbols/symbols',
  'core/unwind/fixtures',
  'output/tables',
  'output/wild',
  'pmu/capture/collecting',
  'pmu/capture/interface',
  'pmu/capture/threads/swap_guards',
  'pmu/capture/threads/unsampled',
  'pmu/cost/patches',
  'pmu/cost/total_cost',
  'pmu/events/opening',
  'pmu/events/syntax',
  'ui/frame/keys',
  'ui/frame/waiting',
  'ui/views/annotate',
  'ui/views/pages',
  'ui/views/plain_table',
  'ui/views/screens',
  'ui/views/time',
  'ui/widgets/text',
]
if host_machine.cpu_family() == 'x86_64'
  unit_tests += ['core/analyser/precise', 'core/analyser/precise_kernel', 'core/unwind/stepping']
endif

layers = [check, core, pmu, views]
support = static_library(
  'support',
  'support/churn.c',
  'support/driver.c',
  'support/made_up.c',
  'support/scene.c',
  'support/scripted_kernel.c',
  'support/timed_records.c',
  'support/workday.c',
  'unit.c',
  dependencies: layers,
)

fs = import('fs')
foreach name : unit_tests
  program = executable(
    'test-' + name.replace('/', '-'),
    fs.parent(name) / 'test_' + fs.name(name) + '.c',
    link_with: support,
    dependencies: layers,
  )
  test(name, program, suite: 'unit', env: test_environment, depends: workloads, timeout: 900)
endforeach
