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

/* Equal texts get the same pointer, which stays valid and unchanged until the pool goes.
 * That lets another thread read it. */
struct text_pool {
	ARRAY(char *) texts;
	struct map numbers;
	size_t bytes;
};

NEVER_NULL const char *intern_text(struct text_pool *pool, const char *text);
void text_pool_deinit(struct text_pool *pool);
