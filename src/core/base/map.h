/* A hash map from any 64-bit key to a 64-bit value, inline because every frame of every sample
 * passes through one. All zeroes is an empty map. A value of 0 reads as absent. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key; /* 0 marks a free slot. */
	uint64_t value;
};

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
	uint64_t value_of_zero;
};

void map_deinit(struct map *map);
/* The same, for a map whose values are blocks to be freed. */
void map_free_all(struct map *map);
void map_grow(struct map *map);
void map_remove(struct map *map, uint64_t key);

/* Visits the entries with a value, in no order. Start with *position at 0. */
bool map_next(const struct map *map, size_t *position, struct map_slot *entry);

static inline uint64_t hash_number(uint64_t number)
{
	number = (number ^ (number >> 32)) * 0x9e3779b97f4a7c15ULL;
	return number ^ (number >> 29);
}

uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline uint32_t hash_pair(uint32_t first, uint32_t second)
{
	return (uint32_t)(map_pair(first, second) * 0x9e3779b97f4a7c15ULL >> 32);
}

static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	const size_t mask = map->capacity - 1;
	size_t index = hash_number(key) & mask;
	while (map->slots[index].key && map->slots[index].key != key)
		index = (index + 1) & mask;
	return &map->slots[index];
}

static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	if (!key)
		return map->value_of_zero;
	return map->slots ? map_probe(map, key)->value : 0;
}

/* The key's value, added as 0 if it is new. The pointer lasts until the next addition. */
static inline uint64_t *map_at(struct map *map, uint64_t key)
{
	if (!key)
		return &map->value_of_zero;
	if (!map->slots || map->count * 10 >= map->capacity * 7)
		map_grow(map);
	struct map_slot *slot = map_probe(map, key);
	map->count += !slot->key;
	slot->key = key;
	return &slot->value;
}

/* For a map of positions in an ARRAY, counted from 1: points to the key's item. The last argument
 * is evaluated and appended only if the key is new, and may not use the map. */
#define MAP_ITEM(map, key, array, ...)                                                             \
	({                                                                                         \
		uint64_t *position_ = map_at(map, key);                                            \
		if (!*position_) {                                                                 \
			ARRAY_PUSH(array, __VA_ARGS__);                                            \
			*position_ = (array)->count;                                               \
		}                                                                                  \
		if (!(array)->items) /* For the static analyser. */                                \
			__builtin_unreachable();                                                   \
		&(array)->items[*position_ - 1];                                                   \
	})

/* For a map whose values are pointers. */
static inline void *map_pointer(uint64_t value)
{
	return (void *)(uintptr_t)value;
}

static inline size_t map_bytes(const struct map *map)
{
	return map->capacity * sizeof *map->slots;
}
