sources += files(
  'name_parts.c',
  'short_names.c',
)
