/* The functions in ELF symbol tables. Everything here is in addresses, not offsets. */
#pragma once

#include "core/base/map.h"
#include "core/symbols/binary.h"
#include "core/symbols/elf/image.h"
#include "core/symbols/spans.h"

struct symtab_entry {
	const char *name;
	uint32_t source; /* Among `sources`, counted from 1; 0 unless it is static. */
	uint8_t binding;
	bool indirect; /* An ifunc: its code picks the function of this name. */
	bool chosen;   /* It has won against its aliases. */
	bool shares_code;
};

struct symtab {
	ARRAY(struct symtab_entry) entries;
	struct spans sized;
	struct spans labels; /* Symbols without a size. Each spans the rest of its section. */
	ARRAY(const char *) sources;
	struct map hashes;  /* Of each name and source, once symtab_has needs them. */
	struct map aliases; /* From an entry that shares its code to a text, as in struct symbol. */
};

/* One table of an image. */
struct symbol_section {
	struct cursor symbols;
	struct cursor names;
	size_t count;
	bool wide;
};

bool symbol_section_load(struct symbol_section *table, struct image *image,
			 const struct section *section);
/* Returns its name; NULL if it has none or the table is shorter. */
const char *symbol_section_get(const struct symbol_section *table, size_t index, GElf_Sym *symbol);

/* Maps the hash of each name that the image exports to its function's address, or to UNKNOWN if
 * there is not just one. */
void symtab_list_exports(struct image *image, struct map *exports);

/* Adds the image's SHT_SYMTAB or SHT_DYNSYM. False if that has no code. The image may be NULL. */
bool symtab_add(struct symtab *symtab, struct image *image, uint32_t type);
/* Adds the function table of a program that Go 1.18 or later built, if the image has one. */
void symtab_add_go(struct symtab *symtab, struct image *image);
void symtab_sort(struct symtab *symtab);
void symtab_deinit(struct symtab *symtab);
size_t symtab_bytes(const struct symtab *symtab);

bool symtab_find(struct symtab *symtab, uint64_t address, struct symbol *symbol);

bool symtab_has(struct symtab *symtab, const char *name, const char *source);

/* The name of the ifunc whose resolver starts at `address`, or NULL. */
const char *symtab_indirect_name(const struct symtab *symtab, uint64_t address);

/* The label before `address`, unless another symbol lies between. Its extent is a guess. */
bool symtab_find_label(struct symtab *symtab, uint64_t address, struct symbol *symbol);
