/* One ELF file with all that names its code: symbols, debug files and lines. Each loads on first
 * use. */
#pragma once

#include "core/symbols/debug/debug_info.h"
#include "core/symbols/debug/lines.h"
#include "core/symbols/elf/plt.h"
#include "core/symbols/kind.h"

struct elf_file {
	struct binary binary;
	int32_t pid; /* A process that mapped it, whose root may hold its debug file. */
	enum search_result result;
	struct image *image; /* NULL while it is not found. */
	struct image *debug_image;
	struct image *mini_image;
	struct symtab symtab;
	struct symtab go_symtab; /* Only if it is stripped. It is asked first. */
	struct spans unwind_entries;
	struct plt plt;
	struct map exports; /* See symtab_list_exports. */
	struct debug_info debug_info;
	struct debug_info shared_debug_info;
	struct debug_info debug_frame;
	struct lines *lines;
	const char *missing_message; /* Only for the vdso: the warning if it has no image. */
	char *refusal;               /* As in struct debug_search. */
	bool stripped;               /* It has only the names that it exports. */
	bool lacked_names;           /* A lookup came back without one. */
	unsigned stages_done;
};

/* The one file for a mapping's contents. A new one has no image yet. */
struct elf_file *elf_file_for(struct binaries *binaries, const struct mmap_record *mapping);

/* Looks for the file behind a mapping. The mapping loses " (deleted)", and gains the file's
 * build-id if the target is live. */
struct elf_file *elf_open_mapped(struct binaries *binaries, struct record *record);

/* For struct binary_kind. */
bool elf_complete_mmap(struct binaries *binaries, struct record *record);
struct binary *elf_for_mmap(struct binaries *binaries, const struct record *record);

/* If an anonymous mapping took the place of a file's text, makes it a mapping of that file. */
bool remapped_text_restore(struct binaries *binaries, struct record *record);
