sources += files(
  'kallsyms.c',
  'kernel_binary.c',
)
