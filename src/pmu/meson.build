pmu_libraries = [core]
pmu_sources = files(
  'sleepers.c',
  'stack_tops.c',
  'calibrate_tasks.c',
  'run_time.c',
  'spawners.c',
  'unsampled.c',
  'exits.c',
  'patches.c',
  'abilities.c',
  'attach.c',
  'attachment.c',
  'budget.c',
  'calibrate.c',
  'catalogue.c',
  'clusters.c',
  'collector.c',
  'command.c',
  'cost.c',
  'engine.c',
  'event.c',
  'fallback.c',
  'ibs.c',
  'family.c',
  'kernel.c',
  'lifetimes.c',
  'loss.c',
  'negotiate.c',
  'plan.c',
  'polling.c',
  'prices.c',
  'process_list.c',
  'procfs.c',
  'queue.c',
  'recorder.c',
  'resolve.c',
  'ring.c',
  'scope.c',
  'snapshot.c',
  'syntax.c',
  'sysfs.c',
  'usage.c',
  'vendor.c',
)

libpfm = compiler.find_library('pfm', has_headers: 'perfmon/pfmlib.h', required: get_option('libpfm'))
config.set('HAVE_LIBPFM', libpfm.found())
pmu_libraries += libpfm

pmu = declare_dependency(
  link_with: static_library('pmu', pmu_sources, c_args: strict_warnings, dependencies: pmu_libraries),
  dependencies: pmu_libraries,
)
