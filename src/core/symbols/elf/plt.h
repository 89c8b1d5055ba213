/* Names the stubs that call into other objects. Linkers order and size them in many ways, so each
 * is decoded to the slot that it jumps through, and named after that slot's relocation. */
#pragma once

#include "core/base/map.h"
#include "core/symbols/elf/symtab.h"

/* All zeroes at first. */
struct plt {
	ARRAY(GElf_Shdr) sections;
	struct map name_of_slot;
	struct buffer name;
	bool has_sections;
	size_t tables_read;
};

/* Takes and gives addresses. The name lasts until the next call. */
bool plt_find(struct plt *plt, struct image *image, const struct symtab *symtab, uint64_t address,
	      struct symbol *symbol);
void plt_deinit(struct plt *plt);
