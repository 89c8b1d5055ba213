subdir('workloads')

test_environment = environment({
  'PTOP_BUILD': meson.project_build_root(),
  'PTOP_WORKLOADS': meson.current_build_dir() / 'workloads',
  'PTOP_SOURCE': meson.project_source_root(),
})

subdir('unit')
