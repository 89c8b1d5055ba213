#include "core/model/backings.h"

enum {
	/* A search gives up here, so that no file can make it long. */
	SEARCH_LIMIT = 64
};

void backings_deinit(struct backings *backings)
{
	ARRAY_FREE(backings);
	map_deinit(&backings->latest_of_mapping);
}

void backings_add(struct backings *backings, struct tasks *tasks, const struct record *record)
{
	const struct region *region =
		space_find(tasks_space(tasks, record->pid), record->backing.address);
	if (!region)
		return;
	uint64_t *latest = map_at(&backings->latest_of_mapping, region->mapping);
	struct backing backing = {record->backing, region->mapping, (uint32_t)*latest};
	backing.record.file_system = intern_text(tasks->texts, backing.record.file_system);
	backing.record.thp_enabled = intern_text(tasks->texts, backing.record.thp_enabled);
	backing.record.thp_defrag = intern_text(tasks->texts, backing.record.thp_defrag);
	backing.record.thp_shmem = intern_text(tasks->texts, backing.record.thp_shmem);
	ARRAY_PUSH(backings, backing);
	*latest = backings->count;
}

const struct backing_record *backings_find(const struct backings *backings, uint32_t mapping,
					   uint64_t address)
{
	uint64_t number = map_get(&backings->latest_of_mapping, mapping);
	for (int tried = 0; number && tried < SEARCH_LIMIT; tried++) {
		const struct backing *backing = &backings->items[number - 1];
		if (address >= backing->record.start && address < backing->record.end)
			return &backing->record;
		number = backing->earlier;
	}
	return NULL;
}
