/* Bounds the mappings and data pages, of which a program that keeps mapping memory has no end. */
#include <sys/mman.h>

#include "core/model/budget/compact.h"
#include "core/model/budget/pooling.h"
#include "core/model/budget/shortlist.h"

enum {
	/* Including what the page queries keep for it. */
	BYTES_PER_DATA_PAGE = 128,
	/* Including the sample contexts that refer to it. */
	BYTES_PER_MAPPING = 256,
	FEWEST_REGIONS_TO_JOIN = 256,
	KEPT_FACTS = 32,
};
/* Room for some hundred libraries, beyond a process's early ones. */
#define LEAST_REGION_BYTES MIB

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

/* The kernel does not report munmap, so it is not known which regions are gone. Joining them is
 * safe: every address keeps its name. */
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
			tasks_note_use(tasks, &joined);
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

struct idle_region {
	uint32_t idle; /* How many mapping changes ago it was last used. */
	struct region *region;
};

static int least_idle_first(const void *first, const void *second)
{
	return COMPARE(((const struct idle_region *)first)->idle,
		       ((const struct idle_region *)second)->idle);
}

/* Includes its object's bytes, unless the object is already in `charged`. */
static size_t region_bytes(const struct tasks *tasks, const struct region *region,
			   struct map *charged)
{
	const uint32_t object = tasks_mapping(tasks, region->mapping)->object;
	return BYTES_PER_MAPPING + ((*map_at(charged, object))++ ? 0 : CODE_BYTES_PER_OBJECT);
}

/* Sets `mapping` to NO_ID in the idlest regions, and sooner in those that have a newer copy. */
static void choose_regions(const struct tasks *tasks, struct space *space, size_t bytes)
{
	const size_t count = space->regions.count;
	AUTO_FREE struct idle_region *all = memory_zeroed(count, sizeof *all);
	for (size_t index = 0; index < count; index++) {
		struct region *region = &space->regions.items[index];
		all[index] = (struct idle_region){tasks_idle_versions(tasks, region), region};
	}
	qsort(all, count, sizeof *all, least_idle_first);
	CLEANUP(map_deinit) struct map seen = {0};
	CLEANUP(map_deinit) struct map charged = {0};
	size_t spent = 0;
	for (size_t index = 0; index < count; index++) {
		struct region *region = all[index].region;
		const struct mapping *mapping = tasks_mapping(tasks, region->mapping);
		const uint64_t key = key_of_code(mapping) ^ hash_number((uintptr_t)mapping->path);
		const bool is_copy = (*map_at(&seen, key))++;
		if (region->early)
			continue;
		if (spent > bytes || (is_copy && spent > bytes / 2))
			region->mapping = NO_ID;
		else
			spent += region_bytes(tasks, region, &charged);
	}
}

/* A process that keeps mapping files at new addresses must have unmapped the older ones. */
static void forget_idle_regions(struct profile *profile, struct space *space, size_t bytes)
{
	struct tasks *tasks = &profile->tasks;
	CLEANUP(map_deinit) struct map charged = {0};
	size_t total = 0;
	ARRAY_EACH(region, &space->regions)
		total += region->early ? 0 : region_bytes(tasks, region, &charged);
	if (total <= 2 * bytes)
		return;
	choose_regions(tasks, space, bytes);
	ARRAY_KEEP_IF(region, &space->regions, region->mapping != NO_ID);
	ARRAY_TRIM(&space->regions);
	space->version = ++tasks->last_version;
	compact_warn(profile, "a process's longest idle mappings were taken to have gone. Any that "
			      "is used again shows as [unknown].");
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

/* The mapping that replaces one that has gone. Only the load address is lost. */
static uint32_t stand_in(const struct profile *profile, struct map *first_of_kind, uint32_t number)
{
	const struct mapping *mapping = tasks_mapping(&profile->tasks, number);
	const struct frame_traits *traits =
		object_traits(&profile->code.objects.items[mapping->object]);
	if (traits->in_kernel)
		return number;
	if (traits->per_process || !traits->has_address)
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
	const bool joins = mark_mapped(tasks, mapped) * BYTES_PER_MAPPING > bytes;
	ARRAY_EACH(process, &tasks->processes) {
		if (process->space.regions.count < FEWEST_REGIONS_TO_JOIN)
			continue;
		if (joins)
			join_regions(tasks, &process->space);
		forget_idle_regions(profile, &process->space, MAX(bytes, LEAST_REGION_BYTES));
	}
	CLEANUP(map_deinit) struct map first_of_kind = {0};
	struct sample_context *contexts = profile->history.contexts.items;
	for (size_t number = 0; number < profile->history.contexts.count; number++) {
		struct sample_context *context = &contexts[number];
		if (context->mapping != NO_ID && !mapped[context->mapping] &&
		    (crowded || tasks->threads.items[context->thread].pooled))
			context->mapping = stand_in(profile, &first_of_kind, context->mapping);
	}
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

bool pool_facts(struct profile *profile, size_t most)
{
	struct history *history = &profile->history;
	struct sample_context *contexts = history->contexts.items;
	CLEANUP(intern_table_deinit) struct intern_table distinct = {0};
	AUTO_FREE uint32_t *numbers = memory_zeroed(history->contexts.count, sizeof *numbers);
	for (size_t index = 0; index < history->contexts.count; index++)
		numbers[index] =
			intern_value(&distinct, &contexts[index].facts, sizeof contexts->facts);
	/* The unknown facts that an earlier pooling left are one more. */
	if (distinct.count <= MAX(most, KEPT_FACTS + 1))
		return false;
	shortlist list = {0};
	for (uint32_t number = 0; number < distinct.count; number++)
		ARRAY_PUSH(&list, (struct candidate){number, sizeof *contexts, 0});
	ARRAY_EACH(entry, &history->entries)
		list.items[numbers[entry->context]].weight += shortlist_weight(profile, entry);
	AUTO_FREE bool *stays = memory_zeroed(distinct.count, sizeof *stays);
	shortlist_choose(&list, 0, KEPT_FACTS, stays);
	for (size_t index = 0; index < history->contexts.count; index++)
		if (!stays[numbers[index]])
			contexts[index].facts = (struct sample_facts){0};
	compact_warn(profile, "the rarest data sources of memory accesses became unknown.");
	return true;
}
