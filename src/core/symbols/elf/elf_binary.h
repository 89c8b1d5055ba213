/* The kind of binary that is an ELF file on a disk, or was one. */
#pragma once

#include "core/symbols/elf/elf_file.h"

/* The first file that a process maps: its program, which it cannot unload. */
struct elf_program {
	struct elf_file *file;
	struct mmap_record mapping;
};

/* Looks for the file behind a mapping. The mapping loses " (deleted)", and gains the file's
 * build-id if the target is live. */
struct elf_file *elf_binary_open(struct binaries *binaries, struct record *record);

/* If an anonymous mapping took the place of a file's text, makes it a mapping of that file.
 * `program` may be NULL. */
bool remapped_text_restore(struct binaries *binaries, const struct elf_program *program,
			   struct record *record);
