sources += files(
  'demo.c',
  'diff.c',
  'doctor.c',
  'export.c',
  'help.c',
  'hugepages.c',
  'list.c',
  'record.c',
  'report.c',
  'trial.c',
  'trial_phase.c',
)
