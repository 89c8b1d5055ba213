sources += files(
  'aliases.c',
  'eh_frame.c',
  'elf_file.c',
  'go_table.c',
  'image.c',
  'layout.c',
  'mapped_file.c',
  'plt.c',
  'remapped_text.c',
  'symtab.c',
)
