/* One ELF file with all that names its code: symbols, debug files and lines. Each loads on first
 * use. It serves the kinds of binary that are ELF files. */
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

/* The one file for a mapping's contents. A new one has no image yet. */
struct elf_file *elf_file_for(struct binaries *binaries, const struct binary_kind *kind,
			      const struct mmap_record *mapping);

/* NULL unless the binary is an ELF file and has been found. */
struct elf_file *elf_file_of(struct binary *binary);

/* Looks for the file of this mapping, unless it is at hand. */
void elf_file_open(struct elf_file *file, const struct record *record);

/* Also tries the caches and servers, once. NULL if the file cannot be had. */
struct image *elf_file_image(struct elf_file *file);

/* Loads the symbols. The file must have its image. */
bool elf_file_is_stripped(struct elf_file *file);

/* For struct binary_kind. */
bool elf_file_symbol(struct binary *binary, uint64_t offset, struct symbol *symbol);
size_t elf_file_places(struct binary *binary, uint64_t offset, struct source_place *places,
		       size_t capacity);
size_t elf_file_read(struct binary *binary, uint64_t offset, void *bytes, size_t size);
enum symbol_presence elf_file_has_function(struct binary *binary, const char *name,
					   const char *source);
struct readers elf_file_readers(struct binary *binary);
struct elf_file *elf_file_self(struct binary *binary);
const char *elf_file_problem(struct binary *binary);
size_t elf_file_loaded_bytes(const struct binary *binary);
void elf_file_unload(struct binary *binary);
void elf_file_deinit(struct binary *binary);

#define ELF_FILE_FUNCTIONS                                                                         \
	.symbol = elf_file_symbol, .places = elf_file_places, .read = elf_file_read,               \
	.has_function = elf_file_has_function, .readers = elf_file_readers,                        \
	.elf_file = elf_file_self, .loaded_bytes = elf_file_loaded_bytes,                          \
	.unload = elf_file_unload, .deinit = elf_file_deinit
