#include "core/query/pages/tally.h"

#include "core/base/text.h"

enum {
	MAX_NUMBERED_SEGMENTS = 1 << 14
};

struct spot_key {
	uint64_t place;
	uint64_t page_bytes;
	uint64_t segment;
};

static void empty_tally(struct page_tally *tally)
{
	intern_table_deinit(&tally->spot_keys);
	ARRAY_FREE(&tally->spots);
	ARRAY_FREE(&tally->order);
	map_deinit(&tally->site_of_pair);
	ARRAY_FREE(&tally->sites);
	ARRAY_FREE(&tally->site_of_entry);
}

void pages_free_cache(struct queries *queries)
{
	for (size_t side = 0; side < PAGES_SIDE_COUNT; side++) {
		struct page_tally *tally = queries->page_tallies[side];
		if (!tally)
			continue;
		empty_tally(tally);
		intern_table_deinit(&tally->segments);
		free(tally);
		queries->page_tallies[side] = NULL;
	}
}

static uint32_t number_segment(struct page_tally *tally, enum segment_kind kind, uint32_t owner,
			       const char *path)
{
	const struct segment_key key = {path, owner, kind};
	return intern_value(&tally->segments, &key, sizeof key);
}

static enum segment_kind kind_of_code(const struct frame_traits *traits)
{
	if (traits->in_kernel)
		return SEGMENT_KERNEL;
	if (traits->per_process)
		return SEGMENT_JIT;
	return traits->in_file ? SEGMENT_FILE : SEGMENT_VDSO;
}

static struct spot locate_code(struct page_tally *tally, const struct profile *profile,
			       const struct entry *entry)
{
	const struct code *code = &profile->code;
	const struct sample_context *context = history_context(&profile->history, entry);
	const uint32_t frame = code_host_frame(code, profile_sampled_frame(profile, entry));
	const uint32_t object = code_function_of(code, frame)->object;
	struct spot found = {.page_bytes = context->code_page_bytes, .segment = NO_ID};
	if (code_is_pooled(code, frame) || !code_traits_of(code, frame)->has_address)
		return found;
	found.segment =
		number_segment(tally, kind_of_code(code_traits_of(code, frame)), object, NULL);
	found.place = code->frames.items[frame].offset;
	found.address = profile_address_of(profile, entry);
	found.mapping = context->mapping;
	found.process = profile->tasks.threads.items[context->thread].process;
	return found;
}

static enum segment_kind kind_of_data(const char *path)
{
	if (!strcmp(path, "[heap]"))
		return SEGMENT_HEAP;
	if (text_starts_with(path, "[stack"))
		return SEGMENT_STACK;
	const bool anonymous = *path != '/' || text_starts_with(path, "//") ||
			       text_starts_with(path, "/anon_hugepage") ||
			       text_starts_with(path, "/dev/zero");
	return anonymous ? SEGMENT_ANONYMOUS : SEGMENT_FILE;
}

static struct spot locate_data(struct page_tally *tally, const struct profile *profile,
			       const struct entry *entry)
{
	const struct data_page *page = history_data_page(&profile->history, entry);
	if (!page)
		return (struct spot){.segment = NO_ID};
	struct spot found = {.place = page->address,
			     .address = page->address,
			     .page_bytes = page->page_bytes,
			     .mapping = page->mapping,
			     .process = page->process};
	if (page->address >> 63) {
		found.segment = number_segment(tally, SEGMENT_KERNEL, NO_ID, NULL);
	} else if (page->mapping == NO_ID) {
		found.segment = number_segment(tally, SEGMENT_UNMAPPED, page->process, NULL);
	} else {
		const char *path = tasks_mapping(&profile->tasks, page->mapping)->path;
		const enum segment_kind kind = kind_of_data(path);
		found.segment = number_segment(tally, kind, page->process,
					       kind == SEGMENT_FILE ? path : NULL);
	}
	return found;
}

static uint32_t number_site(struct page_tally *tally, const struct profile *profile,
			    const struct entry *entry)
{
	struct spot found = tally->side == PAGES_CODE ? locate_code(tally, profile, entry)
						      : locate_data(tally, profile, entry);
	const uint64_t within = found.place % tally->base_bytes;
	found.place -= within;
	found.latest_ns = entry->time_ns;
	found.address -= MIN(within, found.address);
	const struct spot_key key = {found.place, found.page_bytes, found.segment};
	const uint32_t spot = intern_value(&tally->spot_keys, &key, sizeof key);
	ARRAY_EXTEND(&tally->spots, (size_t)spot + 1);
	found.weight = tally->spots.items[spot].weight;
	tally->spots.items[spot] = found;

	const uint32_t function =
		profile->code.frames.items[profile_sampled_frame(profile, entry)].function;
	return (uint32_t)(MAP_ITEM(&tally->site_of_pair, map_pair(spot, function), &tally->sites,
				   (struct page_site){.spot = spot, .function = function}) -
			  tally->sites.items);
}

static void add_to_site(struct page_tally *tally, uint32_t number, struct weight weight)
{
	struct page_site *site = &tally->sites.items[number];
	/* Unsampled time lies on no known page, so it is left out of the shares. */
	if (site->function == MARK_UNSAMPLED)
		return;
	weight_add(&site->weight, weight);
	weight_add(&tally->spots.items[site->spot].weight, weight);
}

static int compare_spots(const void *first_number, const void *second_number, void *spots)
{
	const struct spot *first = (struct spot *)spots + *(const uint32_t *)first_number;
	const struct spot *second = (struct spot *)spots + *(const uint32_t *)second_number;
	return COMPARE(first->segment, second->segment) ?: COMPARE(first->place, second->place) ?: COMPARE(first->page_bytes, second->page_bytes);
}

/* Sorts only the new spots, and merges them in from the back. */
static void order_new_spots(struct page_tally *tally)
{
	size_t old = tally->order.count;
	size_t added = tally->spots.count - old;
	if (!added)
		return;
	AUTO_FREE uint32_t *numbers = memory_zeroed(added, sizeof *numbers);
	for (size_t index = 0; index < added; index++)
		numbers[index] = (uint32_t)(old + index);
	qsort_r(numbers, added, sizeof *numbers, compare_spots, tally->spots.items);
	ARRAY_EXTEND(&tally->order, old + added);
	uint32_t *order = tally->order.items;
	for (size_t end = old + added; added;) {
		const bool old_is_later = old && compare_spots(&order[old - 1], &numbers[added - 1],
							       tally->spots.items) > 0;
		order[--end] = old_is_later ? order[--old] : numbers[--added];
	}
}

const struct page_tally *page_tally_move(struct queries *queries, const struct selection *selection,
					 enum pages_side side)
{
	const struct profile *profile = queries->profile;
	if (!queries->page_tallies[side])
		queries->page_tallies[side] = NEW(struct page_tally);
	struct page_tally *tally = queries->page_tallies[side];
	struct window_change change = window_move(&tally->window, queries, selection);
	/* Segments keep their numbers across a restart, so that the cursor stays on its segment. */
	if (change.restart && tally->segments.count > MAX_NUMBERED_SEGMENTS)
		intern_table_deinit(&tally->segments);
	if (change.restart)
		empty_tally(tally);
	tally->side = side;
	tally->base_bytes = pages_base_bytes(profile);
	const struct entry *entries = profile->history.entries.items;
	ARRAY_EXTEND(&tally->site_of_entry, profile->history.entries.count);
	for (const struct entry *entry; (entry = scan_next(&change.entering));) {
		const uint32_t site = number_site(tally, profile, entry);
		tally->site_of_entry.items[entry - entries] = site;
		add_to_site(tally, site, weight_of(entry));
	}
	for (const struct entry *entry; (entry = scan_next(&change.leaving));)
		add_to_site(tally, tally->site_of_entry.items[entry - entries],
			    weight_negated(weight_of(entry)));
	order_new_spots(tally);
	return tally;
}
