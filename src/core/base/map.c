#include "core/base/map.h"

#include <string.h>

#include "core/base/memory.h"

void map_deinit(struct map *map)
{
	free(map->slots);
	*map = (struct map){0};
}

void map_free_all(struct map *map)
{
	struct map_slot slot;
	for (size_t position = 0; map_next(map, &position, &slot);)
		free(map_pointer(slot.value));
	map_deinit(map);
}

void map_grow(struct map *map)
{
	const struct map old = *map;
	map->capacity = MAX(old.capacity * 2, 16);
	map->slots = memory_zeroed_now(map->capacity, sizeof *map->slots);
	for (size_t index = 0; old.slots && index < old.capacity; index++)
		if (old.slots[index].key)
			*map_probe(map, old.slots[index].key) = old.slots[index];
	free(old.slots);
}

void map_remove(struct map *map, uint64_t key)
{
	if (!key)
		map->value_of_zero = 0;
	if (!key || !map->slots)
		return;
	struct map_slot *found = map_probe(map, key);
	if (!found->key)
		return;
	*found = (struct map_slot){0};
	map->count--;
	/* Linear probing: later keys of this cluster move back, or a lookup would stop at the freed
	 * slot. */
	const size_t mask = map->capacity - 1;
	for (size_t index = ((size_t)(found - map->slots) + 1) & mask; map->slots[index].key;
	     index = (index + 1) & mask) {
		const struct map_slot moved = map->slots[index];
		map->slots[index] = (struct map_slot){0};
		*map_probe(map, moved.key) = moved;
	}
}

bool map_next(const struct map *map, size_t *position, struct map_slot *entry)
{
	while (*position <= map->capacity) {
		const size_t index = (*position)++;
		*entry = index < map->capacity ? map->slots[index]
					       : (struct map_slot){.value = map->value_of_zero};
		if (entry->value)
			return true;
	}
	return false;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
	const uint8_t *next = bytes;
	uint64_t hash = size;
	uint64_t word = 0;
	for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
		memcpy(&word, next, sizeof word);
		hash = hash_number(hash ^ word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *next++;
	return hash_number(hash ^ word);
}
