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

static void free_texts(text_list *list)
{
	ARRAY_EACH(text, list)
		free(*text);
	ARRAY_FREE(list);
}

void text_pool_deinit(struct text_pool *pool)
{
	free_texts(&pool->texts);
	free_texts(&pool->retired[0]);
	free_texts(&pool->retired[1]);
	map_deinit(&pool->numbers);
	*pool = (struct text_pool){0};
}

size_t text_pool_bytes(const struct text_pool *pool)
{
	return pool->bytes + pool->texts.count * (sizeof(char *) + MEMORY_BLOCK_BYTES) +
	       map_bytes(&pool->numbers);
}

void text_pool_sweep(struct text_pool *pool, const struct map *used)
{
	const size_t count = pool->texts.count;
	const size_t lent_count = pool->lent_count;
	pool->texts.count = pool->lent_count = pool->bytes = 0;
	map_deinit(&pool->numbers);
	for (size_t index = 0; index < count; index++) {
		char *text = pool->texts.items[index];
		if (map_get(used, (uintptr_t)text)) {
			const size_t length = strlen(text);
			uint64_t key = hash_bytes(text, length);
			while (map_get(&pool->numbers, key))
				key++;
			pool->texts.items[pool->texts.count++] = text;
			*map_at(&pool->numbers, key) = pool->texts.count;
			pool->bytes += length + 1;
			pool->lent_count += index < lent_count;
		} else if (index < lent_count) {
			ARRAY_PUSH(&pool->retired[0], text);
		} else {
			free(text);
		}
	}
	ARRAY_TRIM(&pool->texts);
}

void text_pool_lend(struct text_pool *pool)
{
	free_texts(&pool->retired[1]);
	pool->retired[1] = pool->retired[0];
	pool->retired[0] = (text_list){0};
	pool->lent_count = pool->texts.count;
}
