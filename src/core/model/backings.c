#include "core/model/backings.h"

enum {
	/* Bounds a search, so that a crafted file cannot make it slow. */
	SEARCH_LIMIT = 64
};

void backings_deinit(struct backings *backings)
{
	ARRAY_FREE(backings);
	map_deinit(&backings->latest_of_mapping);
}

static void append(struct backings *backings, struct backing_record record, uint32_t mapping)
{
	uint64_t *latest = map_at(&backings->latest_of_mapping, mapping);
	ARRAY_PUSH(backings, (struct backing){record, mapping, (uint32_t)*latest});
	*latest = backings->count;
}

void backings_add(struct backings *backings, struct tasks *tasks, struct text_pool *texts,
		  const struct record *record)
{
	const struct region *region =
		space_find(tasks_space(tasks, record->pid), record->backing.address);
	if (!region)
		return;
	struct backing_record kept = record->backing;
	kept.file_system = intern_text(texts, kept.file_system);
	kept.thp_enabled = intern_text(texts, kept.thp_enabled);
	kept.thp_defrag = intern_text(texts, kept.thp_defrag);
	kept.thp_shmem = intern_text(texts, kept.thp_shmem);
	append(backings, kept, region->mapping);
}

void backings_renumber(struct backings *backings, const uint32_t *numbers)
{
	struct backings kept = {0};
	ARRAY_EACH(backing, backings)
		if (numbers[backing->mapping] != NO_ID)
			append(&kept, backing->record, numbers[backing->mapping]);
	backings_deinit(backings);
	*backings = kept;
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
