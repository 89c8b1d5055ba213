/* The entries of a JIT map. Where they overlap, the newer wins. All zeroes is an empty table. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/binary/binary.h"
#include "core/binary/spans.h"

struct jit_table {
	struct spans entries; /* In the order of the map. The value is the offset of the name. */
	struct buffer names;
	struct spans visible; /* Sorted and disjoint. The value is the index of the entry. */
	size_t committed;
	bool full;
};

void jit_table_deinit(struct jit_table *table);

/* Takes "START SIZE NAME". Any other line is ignored. */
void jit_table_add_line(struct jit_table *table, struct cursor line);

/* Makes the added lines count. True if there were any. */
bool jit_table_commit(struct jit_table *table);

bool jit_table_find(const struct jit_table *table, uint64_t address, struct symbol *symbol);
