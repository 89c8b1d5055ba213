sources += files(
  'code_sweep.c',
  'compact.c',
  'pool_code.c',
  'pool_names.c',
  'pool_places.c',
  'pool_threads.c',
  'restack.c',
  'shortlist.c',
  'sweep.c',
)
