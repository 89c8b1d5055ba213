/* One ELF file with all that names its code: symbols, debug files and lines. Each loads on first
 * use. The functions do what their namesakes in binary.h do. */
#pragma once

#include "core/symbols/debug/debug_info.h"
#include "core/symbols/debug/lines.h"
#include "core/symbols/elf/plt.h"
#include "core/symbols/files/search.h"

struct elf_file {
	struct file_search *search;
	char *path;
	int32_t pid; /* A process that mapped it, whose root may hold its debug file. */
	struct build_id build_id;
	enum search_result result;
	struct image *image; /* NULL while it is not found. */
	struct image *debug_image;
	struct image *mini_image;
	struct symtab symtab;
	struct spans unwind_entries;
	struct plt plt;
	struct debug_info debug_info;
	struct debug_info shared_debug_info;
	struct debug_info debug_frame;
	struct lines *lines;
	char *problem;
	char *refusal;     /* As in struct debug_search. */
	bool stripped;     /* It has only the names that it exports. */
	bool lacked_names; /* A lookup came back without one. */
	unsigned steps_done;
};

struct elf_file *elf_file_new(struct file_search *search, const struct record *record);
void elf_file_free(struct elf_file *file);

/* Looks for the file of this mapping, unless it is at hand. */
void elf_file_open(struct elf_file *file, const struct record *record);

/* Also tries the caches and servers, once. NULL if the file cannot be had. */
struct image *elf_file_image(struct elf_file *file);

bool elf_file_symbol(struct elf_file *file, uint64_t offset, struct symbol *symbol);
size_t elf_file_places(struct elf_file *file, uint64_t offset, struct source_place *places,
		       size_t capacity);
Elf *elf_file_elf(struct elf_file *file);
Dwarf *elf_file_dwarf(struct elf_file *file);
Dwarf_CFI *elf_file_debug_frame(struct elf_file *file);
size_t elf_file_loaded_bytes(const struct elf_file *file);
void elf_file_unload(struct elf_file *file);
const char *elf_file_problem(struct elf_file *file);
struct readers elf_file_readers(struct elf_file *file);
