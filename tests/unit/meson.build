check = dependency('check', required: get_option('tests'))
if not check.found()
  subdir_done()
endif

# The folders mirror src. core/model/tasks is the program core/model/test_tasks.c.
unit_tests = [
  'core/analyser/relay',
  'core/backlog/backlog',
  'core/base/base',
  'core/base/names/short_names',
  'core/formats/perf/perfdata',
  'core/formats/ptop/recursion',
  'core/hugepages/hugepages',
  'core/model/budget/budget',
  'core/model/budget/churn',
  'core/model/budget/churn_code',
  'core/model/code/sent_names',
  'core/model/companion',
  'core/model/facts',
  'core/model/named_frames',
  'core/model/tasks',
  'core/model/time/digest',
  'core/model/time/ledger',
  'core/model/time/schedule',
  'core/query/findings/findings',
  'core/query/pages/pages',
  'core/query/stacks/queries',
  'core/query/weights',
  'core/record/event_kind',
  'core/record/order',
  'core/record/queue',
  'core/record/wire',
  'core/symbols/demangle/demangle',
  'core/symbols/disassemble',
  'core/symbols/elf/damaged',
  'core/symbols/jit/jit_map',
  'core/symbols/kernel/kallsyms',
  'core/symbols/symbols',
  'core/unwind/fixtures',
  'core/unwind/trail',
  'output/tables',
  'output/wild',
  'pmu/capture/collecting',
  'pmu/capture/interface',
  'pmu/capture/threads/swap_guards',
  'pmu/capture/threads/switch_records',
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
if config.get('HAVE_BPF')
  unit_tests += ['pmu/capture/cpus/occupant', 'pmu/capture/cpus/stack_copy']
endif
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
