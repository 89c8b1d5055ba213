/* The entries of a JIT map. Where they overlap, the newer wins. Past a limit, the oldest that were
 * not asked for lately go. All zeroes is an empty table. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/symbols/binary.h"
#include "core/symbols/spans.h"

struct jit_table {
	struct spans entries; /* In the order of the map. The value is the offset of the name. */
	struct buffer names;
	/* Both sorted and disjoint, with the index of the entry as the value. New entries go into
	 * the small set, so that a map that grows by a line does not cost a pass over the large
	 * one. */
	struct spans visible;
	struct spans recent;
	size_t committed;
	ARRAY(bool) found;  /* By entry: whether a lookup found it since the last compaction. */
	size_t limit_bytes; /* 0 for the most that is ever allowed. */
	size_t compacted_bytes;
	bool dropped_entries; /* It had to drop some that had not been replaced. */
};

void jit_table_deinit(struct jit_table *table);

/* Takes "START SIZE NAME". Any other line is ignored. */
void jit_table_add_line(struct jit_table *table, struct cursor line);

/* Makes the added lines count. True if there were any. */
bool jit_table_commit(struct jit_table *table);

size_t jit_table_bytes(const struct jit_table *table);

bool jit_table_find(struct jit_table *table, uint64_t address, struct symbol *symbol);
