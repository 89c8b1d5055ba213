/* The unwind rules of one binary, worked out address by address and kept. */
#pragma once

#include "core/base/intern.h"
#include "core/base/small_map.h"
#include "core/symbols/binary.h"
#include "core/unwind/machine.h"

/* A section of code that the linker puts together, often without CFI. */
struct stub_section {
	uint64_t address;
	uint64_t size;
	bool is_plt; /* Otherwise .init or .fini. */
};

struct table {
	struct binary *binary;
	const struct machine *machine;
	Elf *elf; /* NULL if there is no file, or it is for another machine. */
	Dwarf_CFI *eh_frame;
	Dwarf_CFI *debug_frame;
	bool debug_frame_sought;
	bool is_go;
	uint64_t entry_address;
	ARRAY(struct stub_section) stubs;
	struct intern_table distinct_rules;
	struct small_map rules; /* These three are by offset. A rule is its number plus 1. */
	struct map rows;
	struct map starts;
};

struct table *table_new(struct binary *binary, const struct machine *machine);
void table_free(struct table *table);

/* Never RULE_NONE. */
struct rule table_rule(struct table *table, uint64_t offset);

/* The whole row of CFI, or NULL. It lasts as long as the table. */
Dwarf_Frame *table_row(struct table *table, uint64_t offset);
