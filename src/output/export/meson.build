sources += files(
  'flame_frame.c',
  'flame_svg.c',
  'flame_tree.c',
  'folded.c',
  'folded_order.c',
  'gzip.c',
  'order.c',
  'pages_svg.c',
)

output_libraries += dependency('zlib')
sources += embed.process('flame.js', extra_args: 'FLAME_SCRIPT')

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
    dependencies: protobuf,
  )
  sources += files('pprof.c')
endif
