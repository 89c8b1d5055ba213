core_libraries += [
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

core_sources += files(
  'source_file.c',
  'disassemble.c',
  'binaries.c',
  'binary.c',
  'build_id.c',
  'debug_info.c',
  'debuginfod.c',
  'demangle.c',
  'demangle_cxx.c',
  'demangle_rust.c',
  'access.c',
  'aliases.c',
  'memory_image.c',
  'process_maps.c',
  'users.c',
  'inlined_name.c',
  'eh_frame.c',
  'elf_file.c',
  'files.c',
  'golang.c',
  'image.c',
  'jit_map.c',
  'jit_table.c',
  'kallsyms.c',
  'layout.c',
  'lines.c',
  'plt.c',
  'release.c',
  'remapped_text.c',
  'search.c',
  'search_debug.c',
  'spans.c',
  'symtab.c',
)

zydis = compiler.find_library('Zydis', has_headers: 'Zydis/Zydis.h', required: get_option('zydis'))
# Version 3 has another interface.
if zydis.found() and compiler.has_function('ZydisDecoderDecodeFull', dependencies: zydis)
  config.set('HAVE_ZYDIS', 1)
  core_libraries += zydis
endif
