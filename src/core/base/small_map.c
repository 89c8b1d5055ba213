#include "core/base/small_map.h"

#include "core/base/memory.h"

void small_map_deinit(struct small_map *map)
{
	free(map->slots);
	*map = (struct small_map){0};
}

static bool is_full(const struct small_map *map)
{
	return map->count >= map->capacity / 8 * 5;
}

/* Slots lie in the order of their hashes, so this reads and writes memory in sequence. */
static void make_room(struct small_map *map)
{
	const struct small_map old = *map;
	for (map->capacity = 16; is_full(map);)
		map->capacity *= 2;
	map->slots = memory_zeroed_now(map->capacity, sizeof *map->slots);
	for (uint32_t index = 0; old.slots && index < old.capacity; index++)
		if (old.slots[index].value)
			*small_map_probe(map, old.slots[index].key) = old.slots[index];
	free(old.slots);
}

void small_map_rebuild(struct small_map *map)
{
	map->count = 0;
	for (uint32_t index = 0; index < map->capacity; index++)
		map->count += map->slots[index].value != 0;
	if (map->count)
		make_room(map);
	else
		small_map_deinit(map);
}

void small_map_add(struct small_map *map, uint32_t key, uint32_t value)
{
	if (!map->slots || is_full(map))
		make_room(map);
	*small_map_probe(map, key) = (struct small_slot){key, value};
	map->count++;
}
