#include "core/base/intern.h"

/* In both tables, values whose hashes collide take the next free key. */

uint32_t intern_value(struct intern_table *table, const void *value, size_t size)
{
	for (uint64_t key = hash_bytes(value, size);; key++) {
		uint64_t *number = map_at(&table->numbers, key);
		if (!*number) {
			table->items = array_reserve(table->items, &table->capacity,
						     table->count + 1, size);
			memcpy((char *)table->items + table->count * size, value, size);
			*number = ++table->count;
		}
		if (memcmp((const char *)table->items + (*number - 1) * size, value, size) == 0)
			return (uint32_t)(*number - 1);
	}
}

void intern_table_deinit(struct intern_table *table)
{
	free(table->items);
	map_deinit(&table->numbers);
	*table = (struct intern_table){0};
}

const char *intern_text(struct text_pool *pool, const char *text)
{
	const size_t length = strlen(text);
	for (uint64_t key = hash_bytes(text, length);; key++) {
		uint64_t *number = map_at(&pool->numbers, key);
		if (!*number) {
			ARRAY_PUSH(&pool->texts, memory_copy(text, length + 1));
			pool->bytes += length + 1;
			*number = pool->texts.count;
		}
		if (strcmp(pool->texts.items[*number - 1], text) == 0)
			return pool->texts.items[*number - 1];
	}
}

void text_pool_deinit(struct text_pool *pool)
{
	ARRAY_EACH(text, &pool->texts)
		free(*text);
	ARRAY_FREE(&pool->texts);
	map_deinit(&pool->numbers);
	pool->bytes = 0;
}
