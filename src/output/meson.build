output_libraries = [core, dependency('json-c')]
output_sources = files(
  'pages.c',
  'timeline.c',
  'threads.c',
  'overhead.c',
  'findings.c',
  'annotate.c',
  'flame_svg.c',
  'folded.c',
  'diff.c',
  'pages_svg.c',
  'order.c',
  'functions.c',
  'heading.c',
  'report.c',
  'csv.c',
  'json.c',
  'xml.c',
)

output_sources += embed.process('flame.js', extra_args: 'FLAME_SCRIPT')

protobuf = dependency('libprotobuf-c', required: get_option('pprof'))
protoc = find_program('protoc-c', required: get_option('pprof'))
config.set('HAVE_PPROF', protobuf.found() and protoc.found())
if config.get('HAVE_PPROF')
  pprof_codec = custom_target(
    input: 'pprof.proto',
    output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
    command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@PLAINNAME@'],
  )
  # Generated code is not held to the strict warnings.
  output_libraries += declare_dependency(
    link_with: static_library('pprof', pprof_codec, dependencies: protobuf),
    sources: pprof_codec[1],
    dependencies: [protobuf, dependency('zlib')],
  )
  output_sources += files('pprof.c')
endif

output = declare_dependency(
  link_with: static_library('output', output_sources, c_args: strict_warnings, dependencies: output_libraries),
  dependencies: output_libraries,
)
