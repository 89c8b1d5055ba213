sources += files(
  'kallsyms.c',
  'kallsyms_cache.c',
  'kernel_binary.c',
)
