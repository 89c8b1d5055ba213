output_libraries = [core, dependency('json-c')]
output_sources = files(
  'annotate.c',
  'pages_svg.c',
  'order.c',
  'functions.c',
  'heading.c',
  'report.c',
  'csv.c',
  'json.c',
  'xml.c',
)

output = declare_dependency(
  link_with: static_library('output', output_sources, c_args: strict_warnings, dependencies: output_libraries),
  dependencies: output_libraries,
)
