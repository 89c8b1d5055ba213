#include "core/base/text.h"
#include "core/query/pages/tally.h"
#include "core/query/time/counters.h"

static bool is_page_size(uint64_t bytes)
{
	return bytes >= KIB && bytes <= 1024 * MIB && !(bytes & (bytes - 1));
}

/* Other tools do not record it. 4 KiB is the smallest size on every architecture. */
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

void size_shares_add(size_shares *sizes, uint64_t bytes, struct weight weight)
{
	/* Only a damaged file has so many page sizes. */
	if (bytes & (bytes - 1) && sizes->count > 64)
		bytes = 0;
	size_t index = 0;
	while (index < sizes->count && sizes->items[index].bytes < bytes)
		index++;
	if (index == sizes->count || sizes->items[index].bytes != bytes)
		ARRAY_INSERT(sizes, index, (struct size_share){.bytes = bytes});
	weight_add(&sizes->items[index].weight, weight);
}

uint64_t size_shares_commonest(const size_shares *sizes)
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
static int data_address_rank(const struct profile_event *event)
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
		if (data_address_rank(&profile->events.items[event]) >
		    data_address_rank(&profile->events.items[best]))
			best = event;
	}
	return best;
}

static struct page_segment start_segment(const struct profile *profile,
					 const struct page_tally *tally, uint32_t id)
{
	static const struct {
		const char *key;
		const char *name; /* Of data that is in no file. */
	} KINDS[] = {
		[SEGMENT_FILE] = {"file"},
		[SEGMENT_JIT] = {"jit"},
		[SEGMENT_KERNEL] = {"kernel", "[kernel]"},
		[SEGMENT_VDSO] = {"vdso"},
		[SEGMENT_HEAP] = {"heap", "[heap]"},
		[SEGMENT_STACK] = {"stack", "[stack]"},
		[SEGMENT_ANONYMOUS] = {"anonymous", "[anon]"},
		[SEGMENT_UNMAPPED] = {"unknown", "[unknown]"},
	};
	const struct segment_key *key = (const struct segment_key *)tally->segments.items + id;
	struct page_segment segment = {.id = id,
				       .object = NO_ID,
				       .pid = -1,
				       .kind = key->kind,
				       .kind_key = KINDS[key->kind].key};
	if (tally->side == PAGES_CODE) {
		const struct object *object = &profile->code.objects.items[key->owner];
		segment.object = key->owner;
		segment.name = object->name;
		segment.path = object->path;
		segment.by_offset = segment.kind == SEGMENT_FILE || segment.kind == SEGMENT_VDSO;
		return segment;
	}
	segment.name = key->path ? text_file_name(key->path) : KINDS[segment.kind].name;
	segment.path = key->path ? key->path : segment.name;
	if (key->owner != NO_ID)
		segment.pid = tasks_shown_pid(&profile->tasks, key->owner);
	return segment;
}

/* The mapping around a spot. The kernel's have no useful bounds, so a huge page stands in. */
static struct address_range span_around(const struct profile *profile, const struct pages *pages,
					const struct page_segment *segment, const struct spot *spot)
{
	if (spot->mapping != NO_ID && segment->kind != SEGMENT_KERNEL) {
		const struct mapping *mapping = tasks_mapping(&profile->tasks, spot->mapping);
		const uint64_t start = segment->by_offset ? mapping->offset : mapping->start;
		const struct address_range span = {start, start + (mapping->end - mapping->start)};
		if (span.start <= spot->place && spot->place < span.end)
			return span;
	}
	const uint64_t start = spot->place - spot->place % pages->huge_bytes;
	return (struct address_range){start, start + MIN(pages->huge_bytes, UINT64_MAX - start)};
}

/* Spots come in order and lie within their spans, so only the last spans can overlap a new one. */
static void add_span(struct page_segment *segment, struct address_range span)
{
	while (segment->spans.count && ARRAY_LAST(&segment->spans)->end >= span.start) {
		const struct address_range last = segment->spans.items[--segment->spans.count];
		span = (struct address_range){MIN(span.start, last.start), MAX(span.end, last.end)};
	}
	ARRAY_PUSH(&segment->spans, span);
}

static void finish_segment(const struct profile *profile, const struct pages *pages,
			   struct page_segment *segment)
{
	ARRAY_EACH(spot, &segment->spots) {
		weight_add(&segment->weight, spot->weight);
		size_shares_add(&segment->sizes, spot->page_bytes, spot->weight);
		if (spot->page_bytes && spot->page_bytes < pages->huge_bytes)
			weight_add(&segment->small, spot->weight);
		add_span(segment, span_around(profile, pages, segment, spot));
		if (segment->kind == SEGMENT_JIT)
			segment->pid = tasks_shown_pid(&profile->tasks, spot->process);
	}
	ARRAY_EACH(span, &segment->spans)
		segment->mapped_bytes += span->end - span->start;
	if (segment->kind == SEGMENT_KERNEL || segment->kind == SEGMENT_UNMAPPED)
		segment->mapped_bytes = UNKNOWN;
	segment->least_hot_period = pages->all.period / 200;
	pages_measure_hot_sets(pages, segment);
	pages_advise(profile, pages, segment, segment->spots.items, segment->spots.count,
		     &segment->advice);
}

static int compare_segments(const void *first_segment, const void *second_segment)
{
	const struct page_segment *first = first_segment;
	const struct page_segment *second = second_segment;
	return COMPARE(second->weight.period, first->weight.period) ?: strcmp(first->path, second->path) ?: COMPARE(first->pid, second->pid);
}

static const char *note_on_data(const struct pages *pages, const struct event_record *event)
{
	if (!(event->attr.sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)))
		return "Data addresses were not sampled. Run with --data-page-size.";
	if (pages->all.samples && !pages->segments.count)
		return "This event's samples have no data address. Use a precise memory event, or "
		       "-e minor-faults.";
	if (!pages->sizes_sampled)
		return "Data page sizes were not sampled. Run with --data-page-size.";
	if (pages->first_touches && !pages->all.samples)
		return "This shows first touches, not use, and no page was first touched in this "
		       "time. Start the program under ptop to see all its memory.";
	return event_role(event->kind)->pages_note;
}

static void describe_event(const struct event_record *event, struct pages *pages)
{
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

static void add_segments(const struct profile *profile, const struct page_tally *tally,
			 struct pages *pages)
{
	AUTO_FREE uint32_t *heaviest = heaviest_sites(tally);
	ARRAY_EACH(number, &tally->order) {
		const struct spot *found = &tally->spots.items[*number];
		if (weight_is_zero(found->weight))
			continue;
		weight_add(&pages->all, found->weight);
		size_shares_add(&pages->sizes, found->page_bytes, found->weight);
		if (found->segment == NO_ID)
			continue;
		if (!pages->segments.count || ARRAY_LAST(&pages->segments)->id != found->segment)
			ARRAY_PUSH(&pages->segments, start_segment(profile, tally, found->segment));
		struct page_segment *segment = ARRAY_LAST(&pages->segments);
		ARRAY_PUSH(&segment->spots, *found);
		const uint32_t function = tally->sites.items[heaviest[*number]].function;
		ARRAY_LAST(&segment->spots)->function =
			profile->code.functions.items[function].name;
	}
	ARRAY_EACH(segment, &pages->segments)
		finish_segment(profile, pages, segment);
	ARRAY_SORT(&pages->segments, compare_segments);
}

void pages_query(struct queries *queries, const struct selection *selection, enum pages_side side,
		 struct pages *pages)
{
	const struct profile *profile = queries->profile;
	struct selection chosen = *selection;
	chosen.event = choose_event(profile, selection, side);
	*pages = (struct pages){.side = side,
				.event_name = "",
				.base_bytes = pages_base_bytes(profile),
				.huge_bytes = pages_huge_bytes(profile),
				.itlb_misses_per_1000 =
					counters_value(profile, METRIC_ITLB, selection)};
	if (chosen.event == NO_ID)
		return;
	/* Most runs have no data addresses, and need no pass over their samples to say so. */
	const struct profile_event *event = &profile->events.items[chosen.event];
	if (!event_role(event->description.kind)->imported &&
	    (side == PAGES_CODE || data_address_rank(event)))
		add_segments(profile, page_tally_move(queries, &chosen, side), pages);
	describe_event(&event->description, pages);
}

void pages_deinit(struct pages *pages)
{
	ARRAY_EACH(segment, &pages->segments) {
		ARRAY_FREE(&segment->sizes);
		ARRAY_FREE(&segment->spans);
		ARRAY_FREE(&segment->spots);
	}
	ARRAY_FREE(&pages->segments);
	ARRAY_FREE(&pages->sizes);
}

const struct page_segment *pages_segment(const struct pages *pages, uint32_t id)
{
	ARRAY_EACH(segment, &pages->segments) {
		if (segment->id == id)
			return segment;
	}
	return NULL;
}
