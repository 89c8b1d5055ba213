pmu_libraries = [core]
pmu_sources = files(
  'process_list.c',
)

pmu = declare_dependency(
  link_with: static_library('pmu', pmu_sources, c_args: strict_warnings, dependencies: pmu_libraries),
  dependencies: pmu_libraries,
)
