/* The evidence on why mappings have the page sizes that they have. */
#pragma once

#include "core/model/tasks.h"

struct backing {
	struct backing_record record; /* Its texts are pooled. */
	uint32_t mapping;
	uint32_t earlier; /* The mapping's previous one, counted from 1; or 0. */
};

/* All zeroes is an empty table. */
struct backings {
	struct backing *items;
	size_t count;
	size_t capacity;
	struct map latest_of_mapping;
};

void backings_deinit(struct backings *backings);

/* Takes a BACKING record, unless nothing is mapped at its address. */
void backings_add(struct backings *backings, struct tasks *tasks, struct text_pool *texts,
		  const struct record *record);

/* Takes each mapping's new number, or NO_ID if it has gone. */
void backings_renumber(struct backings *backings, const uint32_t *numbers);

/* The latest that covers the address, or NULL. */
const struct backing_record *backings_find(const struct backings *backings, uint32_t mapping,
					   uint64_t address);
