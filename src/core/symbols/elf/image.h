/* A private copy of an ELF file, filled in as its parts are needed.
 * Mapping the file would let its owner change bytes that a parser has checked, or cut it short and
 * raise SIGBUS. Here each byte is read once, and only while the file is still as it was opened.
 * libelf sees the whole file, with zeroes in the parts that are not loaded. */
#pragma once

#include <gelf.h>

#include "core/symbols/build_id.h"
#include "core/symbols/files/access.h"

/* The images that hold a descriptor, oldest first. Past a quarter of RLIMIT_NOFILE the oldest
 * closes its file, and opens it again when it needs to. All zeroes is an empty pool. */
struct image_pool {
	ARRAY(struct image *) holding;
};

/* Where the ELF header says that its tables are. */
struct image_tables {
	uint64_t segments_offset;
	uint64_t segments_bytes;
	uint64_t sections_offset;
	uint64_t sections_bytes;
};

struct image {
	struct build_id build_id;
	struct image_tables tables;
	ARRAY(GElf_Phdr) segments;
	uint64_t entry_address;
	uint16_t machine;
	bool wide;        /* ELFCLASS64 */
	bool lost;        /* The file changed or went away before a part was loaded. */
	bool from_memory; /* See memory_image.h. */
	bool lacks_code;
	bool access_checked; /* Only this inode passed access.h's rule: none may replace it. */
	/* Set if it was rebuilt from memory, which has no sections to find these by. */
	struct cursor dynamic_symbols;
	struct cursor dynamic_names;
	uint64_t size;
	struct stat status;
	char *root; /* As files_open takes them. NULL for an image of bytes. */
	char *path;

	struct image_pool *pool;
	int descriptor;
	uint8_t *bytes;
	uint8_t *loaded; /* A bit for each block. */
	size_t loaded_bytes;
	Elf *elf;
	bool elf_tried;
	struct cursor section_names;
};

/* NULL on failure, with errno ENOEXEC if the file is no ELF file that ptop can read.
 * `readers` is NULL only for a path that ptop or its user chose. */
struct image *image_open(struct image_pool *pool, const char *root, const char *path,
			 struct readers *readers);
struct image *image_of_bytes(const void *bytes, size_t size);

/* The same in two steps, between which the caller fills in `bytes`. A failure frees the image. */
struct image *image_blank(size_t size);
struct image *image_identify(struct image *image);

void image_free(struct image *image);

/* Frees the parts that were loaded from its file, if it has one. */
void image_unload(struct image *image);

/* A descriptor for the unchanged file, valid until the next call on any image; or -1. */
int image_descriptor(struct image *image);

/* The bytes at these file offsets, or none. They last until the image is unloaded. */
struct cursor image_load(struct image *image, uint64_t offset, uint64_t size);

/* Whether a part lies in the file and, if it is large, is really there and not a sparse hole. */
bool image_has_part(struct image *image, uint64_t offset, uint64_t size);

/* Reads without keeping a copy. */
bool image_copy(struct image *image, void *bytes, size_t size, uint64_t offset);

/* With the headers and section names loaded. NULL if they are unusable. */
Elf *image_elf(struct image *image);

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* Start with a zeroed section. */
bool image_next_section(struct image *image, struct section *section);
bool image_section_at(struct image *image, size_t index, struct section *section);
/* Finds only sections that have contents in the file. */
bool image_find_section(struct image *image, const char *name, struct section *section);

/* The section as it is stored; empty if it cannot be loaded. */
struct cursor image_section_bytes(struct image *image, const struct section *section);
struct cursor image_named_bytes(struct image *image, const char *name);

/* Rewrites an ELF header. The last section holds the names of all. */
void image_point_at_sections(void *file, bool wide, uint64_t offset, uint16_t count);

bool image_offset_to_address(const struct image *image, uint64_t offset, uint64_t *address);

/* Finds an address in the file. Returns how many bytes its segment has from there on, or 0. */
uint64_t image_find_address(const struct image *image, uint64_t address, uint64_t *offset);

/* The executable segment that holds an address, or NULL. */
const GElf_Phdr *image_code_segment(const struct image *image, uint64_t address);

/* An address or a size, as wide as the file's class. */
static inline uint64_t image_word(const struct image *image, struct cursor *cursor)
{
	return image->wide ? cursor_u64(cursor) : cursor_u32(cursor);
}
