/* The unwind rules of one binary, computed for each address when it is first seen, and cached. */
#pragma once

#include "core/base/intern.h"
#include "core/base/small_map.h"
#include "core/symbols/binary.h"
#include "core/symbols/elf/image.h"
#include "core/unwind/machine.h"

/* A section of code that the linker puts together, often without CFI. */
struct stub_section {
	uint64_t address;
	uint64_t size;
	bool is_plt; /* Otherwise .init or .fini. */
};

struct unwind_table {
	struct binary *binary;
	const struct machine *machine;
	struct image *image; /* NULL if there is no file, or it is for another machine. */
	Dwarf_CFI *eh_frame;
	struct fde_index *fde_index; /* For libunwind: one block, which reference.c makes. */
	bool is_go;
	ARRAY(struct stub_section) stubs;
	struct intern_table distinct_rules;
	struct small_map rules; /* These three are by offset. A rule is its number plus 1. */
	struct map rows;
	struct map starts_thread;
};

struct unwind_table *unwind_table_new(struct binary *binary, const struct machine *machine);
void unwind_table_free(struct unwind_table *table);

/* Never RULE_NONE. */
struct rule unwind_table_rule(struct unwind_table *table, uint64_t offset);

/* The whole row of CFI, or NULL. It lasts as long as the table. */
Dwarf_Frame *unwind_table_row(struct unwind_table *table, uint64_t offset);
