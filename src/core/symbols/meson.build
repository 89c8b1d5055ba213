libraries += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('zlib'),
  compiler.find_library('iberty'),
  compiler.find_library('dl', required: false),
]

# Loaded at run time, so building it in needs nothing.
config.set10('HAVE_DEBUGINFOD', get_option('debuginfod').allowed())

sources += files(
  'binaries.c',
  'binary.c',
  'build_id.c',
  'disassemble.c',
  'mapped_path.c',
  'named/named_binary.c',
  'spans.c',
  'vdso/vdso_binary.c',
)
subdir('debug')
subdir('demangle')
subdir('elf')
subdir('files')
subdir('jit')
subdir('kernel')

zydis = compiler.find_library('Zydis', has_headers: 'Zydis/Zydis.h', required: get_option('zydis'))
# Version 3 has another interface.
if zydis.found() and compiler.has_function('ZydisDecoderDecodeFull', dependencies: zydis)
  config.set('HAVE_ZYDIS', 1)
  libraries += zydis
endif
