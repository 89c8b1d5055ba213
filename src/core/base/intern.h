/* One copy of each distinct value. All zeroes is an empty table or pool. */
#pragma once

#include "core/base/array.h"
#include "core/base/map.h"

/* Numbers fixed-size values, which must have no padding, from 0 in order of first appearance. */
struct intern_table {
	void *items;
	size_t count;
	size_t capacity;
	struct map numbers;
};

uint32_t intern_value(struct intern_table *table, const void *value, size_t size);
void intern_table_deinit(struct intern_table *table);

typedef ARRAY(char *) text_list;

/* Equal texts get the same pointer, which stays valid and unchanged until the pool goes or a sweep
 * takes it. That lets another thread read it. */
struct text_pool {
	text_list texts; /* Oldest first. */
	struct map numbers;
	size_t bytes;
	size_t lent_count;    /* How many texts there were at the last text_pool_lend. */
	text_list retired[2]; /* Swept, and not yet freed: since the last text_pool_lend, and the
				 one before. */
};

NEVER_NULL const char *intern_text(struct text_pool *pool, const char *text);
void text_pool_deinit(struct text_pool *pool);

/* With what the allocator and the index add. */
size_t text_pool_bytes(const struct text_pool *pool);

/* Frees the texts that are not marked in `used`. One that another thread may hold is freed only
 * after two more calls of text_pool_lend. */
void text_pool_sweep(struct text_pool *pool, const struct map *used);

/* Says that another thread may now hold any text in the pool. */
void text_pool_lend(struct text_pool *pool);

static inline void text_mark(struct map *used, const char *text)
{
	*map_at(used, (uintptr_t)text) = true;
}
