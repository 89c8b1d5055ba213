/* Mappings and data pages, which a program that maps and unmaps makes without end. */
#include <sys/mman.h>

#include "core/model/compact.h"
#include "core/model/pooling.h"
#include "core/model/shortlist.h"

enum {
	/* With what the page queries keep for it. */
	BYTES_PER_DATA_PAGE = 128,
	/* With the settings that it brings about. */
	BYTES_PER_MAPPING = 256,
	FEWEST_REGIONS_TO_JOIN = 256,
	FEWEST_REGIONS_KEPT = 1024,
};

static bool can_join(const struct tasks *tasks, const struct region *first,
		     const struct region *second)
{
	const struct mapping *lower = tasks_mapping(tasks, first->mapping);
	const struct mapping *upper = tasks_mapping(tasks, second->mapping);
	if (lower->object != upper->object || lower->path != upper->path)
		return false;
	/* The offsets of JIT code are its addresses, and those of data are not used. */
	return !(lower->protection & PROT_EXEC) ||
	       (lower->offset == lower->start && upper->offset == upper->start);
}

/* No record tells of an unmapping, so which regions have gone is not known. One that spans them
 * all names every address as they did. */
static void join_regions(struct tasks *tasks, struct space *space)
{
	struct region *regions = space->regions.items;
	size_t kept = 0;
	for (size_t first = 0, end = 0; first < space->regions.count; first = end) {
		for (end++;
		     end < space->regions.count && can_join(tasks, &regions[first], &regions[end]);)
			end++;
		struct region joined = regions[first];
		if (end - first > 1) {
			struct mapping mapping = *tasks_mapping(tasks, joined.mapping);
			mapping.end = joined.end = regions[end - 1].end;
			joined.mapping = intern_value(&tasks->mappings, &mapping, sizeof mapping);
		}
		regions[kept++] = joined;
	}
	space->regions.count = kept;
	ARRAY_TRIM(&space->regions);
	space->version = ++tasks->last_version;
}

static uint64_t key_of_code(const struct mapping *mapping)
{
	const uint64_t key[] = {mapping->object, mapping->offset, mapping->end - mapping->start};
	return hash_bytes(key, sizeof key);
}

struct aged_region {
	uint32_t age;
	struct region *region;
	uint64_t key; /* Equal for copies of one part of a file. */
};

static int newest_first(const void *first, const void *second)
{
	return COMPARE(((const struct aged_region *)first)->age,
		       ((const struct aged_region *)second)->age);
}

/* A file that is mapped at ever new addresses has left the older ones, though no record says so.
 * Its first and its latest copy stay, and so do the newest regions of all. */
static void forget_older_copies(struct tasks *tasks, struct space *space, size_t newest_kept)
{
	ARRAY(struct aged_region) all = {0};
	CLEANUP(map_deinit) struct map copies_left = {0};
	CLEANUP(map_deinit) struct map seen = {0};
	ARRAY_EACH(region, &space->regions) {
		const struct mapping *mapping = tasks_mapping(tasks, region->mapping);
		const uint64_t key = key_of_code(mapping) ^ hash_number((uintptr_t)mapping->path);
		ARRAY_PUSH(&all,
			   (struct aged_region){(uint32_t)tasks->last_version - region->version,
						region, key});
		++*map_at(&copies_left, key);
	}
	qsort(all.items, all.count, sizeof *all.items, newest_first);
	ARRAY_EACH(each, &all) {
		const bool is_latest = !(*map_at(&seen, each->key))++;
		const bool is_first = !--*map_at(&copies_left, each->key);
		if (!is_first && !is_latest && (size_t)(each - all.items) >= newest_kept)
			each->region->mapping = NO_ID;
	}
	ARRAY_FREE(&all);
	size_t kept = 0;
	ARRAY_EACH(region, &space->regions)
		if (region->mapping != NO_ID)
			space->regions.items[kept++] = *region;
	space->regions.count = kept;
	ARRAY_TRIM(&space->regions);
	space->version = ++tasks->last_version;
}

static size_t mark_mapped(const struct tasks *tasks, bool *mapped)
{
	size_t count = 0;
	ARRAY_EACH(process, &tasks->processes) {
		if (process->exited)
			continue;
		ARRAY_EACH(region, &process->space.regions) {
			count += !mapped[region->mapping];
			mapped[region->mapping] = true;
		}
	}
	return count;
}

/* What stands for a mapping that has gone. Only where the code lay is lost. */
static uint32_t stand_in(const struct profile *profile, struct map *first_of_kind, uint32_t number)
{
	const struct mapping *mapping = tasks_mapping(&profile->tasks, number);
	const enum object_kind kind = profile->code.objects.items[mapping->object].kind;
	if (kind == OBJECT_KERNEL)
		return number;
	if (kind == OBJECT_JIT || kind == OBJECT_NONE)
		return NO_ID;
	uint64_t *first = map_at(first_of_kind, key_of_code(mapping));
	if (!*first)
		*first = (uint64_t)number + 1;
	return (uint32_t)(*first - 1);
}

void pool_mappings(struct profile *profile, size_t bytes)
{
	struct tasks *tasks = &profile->tasks;
	const size_t count = tasks->mappings.count;
	const bool crowded = count * BYTES_PER_MAPPING > bytes;
	AUTO_FREE bool *mapped = memory_zeroed(count, sizeof *mapped);
	if (mark_mapped(tasks, mapped) * BYTES_PER_MAPPING > bytes) {
		const size_t newest_kept = MAX(bytes / BYTES_PER_MAPPING, FEWEST_REGIONS_KEPT);
		ARRAY_EACH(process, &tasks->processes) {
			if (process->space.regions.count >= FEWEST_REGIONS_TO_JOIN)
				join_regions(tasks, &process->space);
			if (process->space.regions.count > newest_kept)
				forget_older_copies(tasks, &process->space, newest_kept);
		}
	}
	CLEANUP(map_deinit) struct map first_of_kind = {0};
	struct setting *settings = profile->history.settings.items;
	for (struct setting *setting = settings;
	     setting < settings + profile->history.settings.count; setting++)
		if (setting->mapping != NO_ID && !mapped[setting->mapping] &&
		    (crowded || tasks->threads.items[setting->thread].pooled))
			setting->mapping = stand_in(profile, &first_of_kind, setting->mapping);
}

bool pool_data_pages(struct profile *profile, size_t bytes)
{
	struct history *history = &profile->history;
	const size_t count = history->data_pages.count;
	if (count * BYTES_PER_DATA_PAGE <= bytes)
		return false;
	shortlist list = {0};
	for (uint32_t number = 0; number < count; number++)
		ARRAY_PUSH(&list, (struct candidate){number, BYTES_PER_DATA_PAGE, 0});
	ARRAY_EACH(entry, &history->entries)
		if (entry->data_page != NO_ID && list.items)
			list.items[entry->data_page].weight += shortlist_weight(profile, entry);
	AUTO_FREE bool *stays = memory_zeroed(count, sizeof *stays);
	shortlist_choose(&list, bytes / 2, 0, stays);
	struct data_page *pages = history->data_pages.items;
	for (size_t number = 0; number < count; number++) {
		if (stays[number])
			continue;
		pages[number].address = 0;
		pages[number].mapping = NO_ID;
	}
	compact_warn(profile, "the coldest data pages kept their size but not their address. Pages "
			      "shows them as [unknown].");
	return true;
}
