output_libraries = [core]
sources = []
sources += files(
  'annotate.c',
  'csv.c',
  'diff.c',
  'findings.c',
  'functions.c',
  'heading.c',
  'json.c',
  'overhead.c',
  'pages.c',
  'report.c',
  'stream.c',
  'text_table.c',
  'threads.c',
  'timeline.c',
)
subdir('export')

output = declare_dependency(
  link_with: static_library('output', sources, c_args: strict_warnings, dependencies: output_libraries),
  dependencies: output_libraries,
)
