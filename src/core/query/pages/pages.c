#include "core/base/text.h"
#include "core/query/pages/tally.h"
#include "core/query/time/counters.h"

static bool is_page_size(uint64_t bytes)
{
	return bytes >= KIB && bytes <= 1024 * MIB && !(bytes & (bytes - 1));
}

/* Other recorders do not say, and then the smallest size of every architecture stands in. */
uint64_t pages_base_bytes(const struct profile *profile)
{
	const uint64_t bytes = profile->run.page_bytes;
	return is_page_size(bytes) && bytes <= 256 * KIB ? bytes : 4 * KIB;
}

uint64_t pages_huge_bytes(const struct profile *profile)
{
	const uint64_t base = pages_base_bytes(profile);
	const uint64_t bytes = profile->run.huge_page_bytes;
	/* A huge page replaces one page of page table. */
	return is_page_size(bytes) && bytes > base ? bytes : base * (base / sizeof(uint64_t));
}

const char *zone_kind_name(enum zone_kind kind)
{
	static const char *const NAMES[] = {
		[ZONE_FILE] = "file",           [ZONE_JIT] = "jit",
		[ZONE_KERNEL] = "kernel",       [ZONE_VDSO] = "vdso",
		[ZONE_HEAP] = "heap",           [ZONE_STACK] = "stack",
		[ZONE_ANONYMOUS] = "anonymous", [ZONE_UNMAPPED] = "unknown",
	};
	return NAMES[kind];
}

void sizes_add(size_shares *sizes, uint64_t bytes, struct weight weight)
{
	/* No machine has so many; a damaged file could. */
	if (bytes & (bytes - 1) && sizes->count > 64)
		bytes = 0;
	size_t index = 0;
	while (index < sizes->count && sizes->items[index].bytes < bytes)
		index++;
	if (index == sizes->count || sizes->items[index].bytes != bytes) {
		ARRAY_EXTEND(sizes, sizes->count + 1);
		memmove(&sizes->items[index + 1], &sizes->items[index],
			(sizes->count - 1 - index) * sizeof *sizes->items);
		sizes->items[index] = (struct size_share){.bytes = bytes};
	}
	weight_add(&sizes->items[index].weight, weight);
}

uint64_t sizes_commonest(const size_shares *sizes)
{
	const struct size_share *best = NULL;
	ARRAY_EACH(size, sizes) {
		if (!best || size->weight.period > best->weight.period)
			best = size;
	}
	return best ? best->bytes : 0;
}

/* How likely an event's samples are to have data addresses. Cycles and timers accept the flag and
 * report 0. */
static int data_fitness(const struct profile_event *event)
{
	const struct perf_event_attr *attr = &event->description.attr;
	if (!(attr->sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)))
		return 0;
	if (!event->samples)
		return 1;
	return event_role(event->description.kind)->data_addresses ? 3 : 2;
}

static uint32_t choose_event(const struct profile *profile, const struct selection *selection,
			     enum pages_side side)
{
	uint32_t best = selection_event(profile, selection);
	if (best >= profile->events.count)
		return NO_ID;
	const uint32_t exact = selection_address_event(profile, selection);
	if (side == PAGES_CODE && exact != NO_ID && selection->function == NO_ID)
		return exact;
	for (uint32_t event = 0; side == PAGES_DATA && event < profile->events.count; event++) {
		if (data_fitness(&profile->events.items[event]) >
		    data_fitness(&profile->events.items[best]))
			best = event;
	}
	return best;
}

static struct zone start_zone(const struct profile *profile, const struct page_tally *tally,
			      uint32_t id)
{
	static const char *const NAMES[] = {[ZONE_KERNEL] = "[kernel]",
					    [ZONE_HEAP] = "[heap]",
					    [ZONE_STACK] = "[stack]",
					    [ZONE_ANONYMOUS] = "[anon]",
					    [ZONE_UNMAPPED] = "[unknown]"};
	const struct zone_key *key = page_tally_zone(tally, id);
	struct zone zone = {.id = id, .object = NO_ID, .pid = -1, .kind = key->kind};
	if (tally->side == PAGES_CODE) {
		const struct object *object = &profile->code.objects.items[key->owner];
		zone.object = key->owner;
		zone.name = object->name;
		zone.path = object->path;
		zone.by_offset = zone.kind == ZONE_FILE || zone.kind == ZONE_VDSO;
		return zone;
	}
	zone.name = key->path ? text_file_name(key->path) : NAMES[zone.kind];
	zone.path = key->path ? key->path : zone.name;
	if (key->owner != NO_ID)
		zone.pid = tasks_shown_pid(&profile->tasks, key->owner);
	return zone;
}

/* The mapping around a spot. The kernel's have no useful bounds, so a huge page stands in. */
static struct address_range span_around(const struct profile *profile, const struct pages *pages,
					const struct zone *zone, const struct spot *spot)
{
	if (spot->mapping != NO_ID && zone->kind != ZONE_KERNEL) {
		const struct mapping *mapping = tasks_mapping(&profile->tasks, spot->mapping);
		const uint64_t start = zone->by_offset ? mapping->offset : mapping->start;
		const struct address_range span = {start, start + (mapping->end - mapping->start)};
		if (span.start <= spot->place && spot->place < span.end)
			return span;
	}
	const uint64_t start = spot->place - spot->place % pages->huge_bytes;
	return (struct address_range){start, start + MIN(pages->huge_bytes, UINT64_MAX - start)};
}

/* Spots come in order and lie within their spans, so only the last spans can overlap a new one. */
static void add_span(struct zone *zone, struct address_range span)
{
	while (zone->spans.count && ARRAY_LAST(&zone->spans)->end >= span.start) {
		const struct address_range last = zone->spans.items[--zone->spans.count];
		span = (struct address_range){MIN(span.start, last.start), MAX(span.end, last.end)};
	}
	ARRAY_PUSH(&zone->spans, span);
}

static void finish_zone(const struct profile *profile, const struct pages *pages, struct zone *zone)
{
	ARRAY_EACH(spot, &zone->spots) {
		weight_add(&zone->weight, spot->weight);
		sizes_add(&zone->sizes, spot->page_bytes, spot->weight);
		if (spot->page_bytes && spot->page_bytes < pages->huge_bytes)
			weight_add(&zone->small, spot->weight);
		add_span(zone, span_around(profile, pages, zone, spot));
		if (zone->kind == ZONE_JIT)
			zone->pid = tasks_shown_pid(&profile->tasks, spot->process);
	}
	ARRAY_EACH(span, &zone->spans)
		zone->mapped_bytes += span->end - span->start;
	if (zone->kind == ZONE_KERNEL || zone->kind == ZONE_UNMAPPED)
		zone->mapped_bytes = UNKNOWN;
	zone->least_hot_period = pages->all.period / 200;
	pages_measure_hot_sets(pages, zone);
	pages_advise(profile, pages, zone, zone->spots.items, zone->spots.count, &zone->advice);
}

static int compare_zones(const void *first_zone, const void *second_zone)
{
	const struct zone *first = first_zone;
	const struct zone *second = second_zone;
	if (first->weight.period != second->weight.period)
		return COMPARE(second->weight.period, first->weight.period);
	const int by_path = strcmp(first->path, second->path);
	return by_path ? by_path : COMPARE(first->pid, second->pid);
}

static const char *note_on_data(const struct pages *pages, const struct event_record *event)
{
	if (!(event->attr.sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)))
		return "Data addresses were not sampled. Run with --data-page-size.";
	if (pages->all.samples && !pages->zones.count)
		return "This event's samples have no data address. Use a precise memory event, or "
		       "-e minor-faults.";
	if (!pages->sizes_sampled)
		return "Data page sizes were not sampled. Run with --data-page-size.";
	if (pages->first_touches && !pages->all.samples)
		return "This shows first touches, not use, and no page was first touched in this "
		       "time. "
		       "Start the program under ptop to see all its memory.";
	return event_role(event->kind)->pages_note;
}

static void describe_event(const struct profile *profile, struct pages *pages)
{
	const struct event_record *event = &profile->events.items[pages->event].description;
	const uint64_t flag =
		pages->side == PAGES_CODE ? PERF_SAMPLE_CODE_PAGE_SIZE : PERF_SAMPLE_DATA_PAGE_SIZE;
	pages->event_name = event->name;
	pages->sizes_sampled = event->attr.sample_type & flag ||
			       (pages->sizes.count && ARRAY_LAST(&pages->sizes)->bytes);
	const struct role_traits *role = event_role(event->kind);
	pages->first_touches = pages->side == PAGES_DATA && role->first_touches;
	pages->from_folded = role->imported;
	if (role->imported)
		pages->note = role->pages_note;
	else if (pages->side == PAGES_DATA)
		pages->note = note_on_data(pages, event);
	else if (!pages->sizes_sampled)
		pages->note = "Code page sizes were not sampled, so hot sets assume small pages. "
			      "Record with --code-page-size, on Linux 5.11 or later.";
}

/* For each spot, its heaviest site. */
static uint32_t *heaviest_sites(const struct page_tally *tally)
{
	uint32_t *heaviest = memory_zeroed(tally->spots.count, sizeof *heaviest);
	ARRAY_EACH(site, &tally->sites) {
		const struct page_site *best = &tally->sites.items[heaviest[site->spot]];
		if (best->spot != site->spot || site->weight.period > best->weight.period)
			heaviest[site->spot] = (uint32_t)(site - tally->sites.items);
	}
	return heaviest;
}

void pages_query(struct queries *queries, const struct selection *selection, enum pages_side side,
		 struct pages *pages)
{
	const struct profile *profile = queries->profile;
	struct selection chosen = *selection;
	chosen.event = choose_event(profile, selection, side);
	*pages = (struct pages){.side = side,
				.event = chosen.event,
				.event_name = "",
				.base_bytes = pages_base_bytes(profile),
				.huge_bytes = pages_huge_bytes(profile),
				.itlb_misses_per_1000 =
					counters_itlb_per_thousand(profile, selection)};
	if (chosen.event == NO_ID)
		return;
	/* Most runs have no data addresses, and need no pass over their samples to say so. */
	const struct profile_event *event = &profile->events.items[chosen.event];
	if (event_role(event->description.kind)->imported ||
	    (side == PAGES_DATA && !data_fitness(event))) {
		describe_event(profile, pages);
		return;
	}
	const struct page_tally *tally = page_tally_move(queries, &chosen, side);
	AUTO_FREE uint32_t *heaviest = heaviest_sites(tally);
	ARRAY_EACH(number, &tally->order) {
		const struct tally_spot *found = &tally->spots.items[*number];
		if (!found->spot.weight.samples && !found->spot.weight.period)
			continue;
		weight_add(&pages->all, found->spot.weight);
		sizes_add(&pages->sizes, found->spot.page_bytes, found->spot.weight);
		if (found->zone == NO_ID)
			continue;
		if (!pages->zones.count || ARRAY_LAST(&pages->zones)->id != found->zone)
			ARRAY_PUSH(&pages->zones, start_zone(profile, tally, found->zone));
		struct zone *zone = ARRAY_LAST(&pages->zones);
		ARRAY_PUSH(&zone->spots, found->spot);
		const uint32_t function = tally->sites.items[heaviest[*number]].function;
		ARRAY_LAST(&zone->spots)->function = profile->code.functions.items[function].name;
	}
	ARRAY_EACH(zone, &pages->zones)
		finish_zone(profile, pages, zone);
	ARRAY_SORT(&pages->zones, compare_zones);
	describe_event(profile, pages);
}

void pages_deinit(struct pages *pages)
{
	ARRAY_EACH(zone, &pages->zones) {
		ARRAY_FREE(&zone->sizes);
		ARRAY_FREE(&zone->spans);
		ARRAY_FREE(&zone->spots);
	}
	ARRAY_FREE(&pages->zones);
	ARRAY_FREE(&pages->sizes);
}

const struct zone *pages_zone(const struct pages *pages, uint32_t id)
{
	ARRAY_EACH(zone, &pages->zones) {
		if (zone->id == id)
			return zone;
	}
	return NULL;
}
