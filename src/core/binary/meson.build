core_libraries += [dependency('libelf'), dependency('libdw')]

core_sources += files(
)
