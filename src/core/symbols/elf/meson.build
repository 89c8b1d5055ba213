sources += files(
  'aliases.c',
  'eh_frame.c',
  'elf_file.c',
  'golang.c',
  'image.c',
  'layout.c',
  'plt.c',
  'remapped_text.c',
  'symtab.c',
)
