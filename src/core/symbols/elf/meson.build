sources += files(
  'aliases.c',
  'eh_frame.c',
  'elf_binary.c',
  'elf_file.c',
  'image.c',
  'layout.c',
  'plt.c',
  'remapped_text.c',
  'symtab.c',
)
