/* The names that simpleperf saves with a recording, as SYMBOL records. The binaries of a phone are
 * rarely at hand, so these are all the names there will be. */
#pragma once

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/map.h"
#include "core/record/record.h"

struct symbol_table {
	struct cursor symbols;
	uint64_t lowest_address; /* As linked, of the first executable byte. */
	uint64_t lowest_offset;  /* Of that byte in the file, or UNKNOWN. */
};

/* All zeroes has no names. It points into the feature's bytes. */
struct simpleperf {
	bool is_protobuf;
	ARRAY(struct symbol_table) tables;
	struct map table_of_path;
	struct map emitted;
	/* The table being emitted, and for which mapping. */
	struct cursor symbols;
	struct record symbol;
	uint64_t bias;
	uint64_t start;
	uint64_t length;
	char *name;
};

void simpleperf_deinit(struct simpleperf *names);

/* Takes the feature in either layout. The kernel's names are then the first to come. */
void simpleperf_load(struct simpleperf *names, struct cursor feature, bool is_protobuf);

/* Makes the names within this mapping the next to come, unless they have before. */
void simpleperf_mapped(struct simpleperf *names, const struct record *record);
bool simpleperf_next(struct simpleperf *names, struct record *record);
