/* A hash map from any 32-bit key to a 32-bit value other than 0, in half the room of a `struct
 * map`. It is for the largest tables, whose cost is that of their cache misses. All zeroes is an
 * empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct small_slot {
	uint32_t key;
	uint32_t value; /* 0 marks a free slot. */
};

struct small_map {
	struct small_slot *slots;
	uint32_t capacity;
	uint32_t count;
};

void small_map_deinit(struct small_map *map);

/* Call it after setting values to 0, which removes their keys, and before any look-up. */
void small_map_rebuild(struct small_map *map);

/* The key must be new. */
void small_map_add(struct small_map *map, uint32_t key, uint32_t value);

static inline uint32_t small_map_home(const struct small_map *map, uint32_t key)
{
	return (uint32_t)((uint64_t)(uint32_t)(key * 0x9e3779b1U) * map->capacity >> 32);
}

/* The key's slot, or the free one where it would go. */
static inline struct small_slot *small_map_probe(const struct small_map *map, uint32_t key)
{
	uint32_t index = small_map_home(map, key);
	while (map->slots[index].key != key && map->slots[index].value)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

/* 0 if the key is absent. */
static inline uint32_t small_map_get(const struct small_map *map, uint32_t key)
{
	return map->slots ? small_map_probe(map, key)->value : 0;
}

/* Most often what small_map_get gives, and never a branch to mispredict. For prefetching. */
static inline uint32_t small_map_guess(const struct small_map *map, uint32_t key)
{
	return map->slots ? map->slots[small_map_home(map, key)].value : 0;
}

static inline void small_map_prefetch(const struct small_map *map, uint32_t key)
{
	if (map->slots)
		__builtin_prefetch(&map->slots[small_map_home(map, key)]);
}

static inline size_t small_map_bytes(const struct small_map *map)
{
	return map->capacity * sizeof *map->slots;
}
