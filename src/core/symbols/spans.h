/* Address ranges that are sorted once and searched often. All zeroes is an empty set. */
#pragma once

#include <stdint.h>

#include "core/base/array.h"

struct span {
	uint64_t start;
	uint32_t size;
	uint32_t value; /* The owner's to define. */
};

struct spans {
	struct span *items;
	size_t count;
	size_t capacity;
	/* If it is indexed: the rank at the start of each bucket of addresses. */
	ARRAY(uint32_t) ranks;
	unsigned bucket_shift;
};

static inline void spans_add(struct spans *spans, uint64_t start, uint64_t size, size_t value)
{
	ARRAY_PUSH(spans, (struct span){start, (uint32_t)MIN(size, UINT32_MAX), (uint32_t)value});
}

/* By start, in linear time. Equal starts keep their order. */
void spans_sort(struct spans *spans);

/* Makes the search of a large, sorted set cheaper. None may be added afterwards. */
void spans_index(struct spans *spans);
void spans_deinit(struct spans *spans);

/* How many spans start at or before `address`. */
size_t spans_rank(const struct spans *spans, uint64_t address);

/* The span that holds `address`, or NULL. Of a few nested ones, the innermost. */
struct span *spans_find(const struct spans *spans, uint64_t address);
