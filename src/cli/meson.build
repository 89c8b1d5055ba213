cli_sources = files(
  'doctor.c',
  'list.c',
  'trial_phase.c',
  'trial.c',
  'hugepages.c',
  'screens.c',
  'export.c',
  'demo.c',
  'diff.c',
  'record.c',
  'help.c',
  'main.c',
  'option_table.c',
  'options.c',
  'report.c',
  'result.c',
  'run.c',
  'signals.c',
)

ptop = executable(
  'ptop',
  cli_sources,
  c_args: strict_warnings,
  dependencies: [core, pmu, output, ui],
  install: true,
)
