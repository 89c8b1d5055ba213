sources += files(
  'kallsyms.c',
)
