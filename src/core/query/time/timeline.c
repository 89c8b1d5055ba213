#include "core/query/time/timeline.h"

static size_t cell_at(const struct timeline *timeline, uint64_t time_ns)
{
	const uint64_t into_ns = time_ns - MIN(time_ns, timeline->from_ns);
	return MIN(into_ns / timeline->cell_ns, timeline->cells.count - 1);
}

/* The part of a weight that falls before this time, if it is spread evenly over the stretch. */
static struct weight weight_before(struct range stretch, struct weight weight, uint64_t time_ns)
{
	const uint64_t length_ns = stretch.to_ns - stretch.from_ns;
	const uint64_t part_ns = MIN(time_ns - MIN(time_ns, stretch.from_ns), length_ns);
	return (struct weight){units_scale(weight.samples, part_ns, length_ns),
			       units_scale(weight.period, part_ns, length_ns)};
}

/* Spreads a merged slice's weight over the cells that it overlaps, with no loss to rounding. */
static void spread(struct timeline *timeline, struct range stretch, struct weight weight)
{
	const size_t last = cell_at(timeline, stretch.to_ns - 1);
	for (size_t index = cell_at(timeline, stretch.from_ns); index <= last; index++) {
		const struct range range = timeline_range(timeline, index);
		const struct weight start = weight_before(stretch, weight, range.from_ns);
		const struct weight end = weight_before(stretch, weight, range.to_ns);
		struct timeline_cell *cell = &timeline->cells.items[index];
		weight_add(&cell->weight, weight_minus(end, start));
		cell->merged |= stretch.from_ns < range.from_ns || stretch.to_ns > range.to_ns;
	}
}

struct range timeline_whole_slices(const struct profile *profile, struct range range)
{
	const struct history *history = &profile->history;
	if (range.from_ns < history->merged_until_ns)
		range.from_ns -= range.from_ns % history->slice_ns;
	if (range.to_ns < history->merged_until_ns && range.to_ns % history->slice_ns)
		range.to_ns += MIN(history->slice_ns - range.to_ns % history->slice_ns,
				   history->merged_until_ns - range.to_ns);
	return range;
}

static void add_samples(struct queries *queries, const struct selection *selection,
			struct timeline *timeline)
{
	const struct history *history = &queries->profile->history;
	struct range slice = {0};
	struct weight of_slice = {0};
	struct selection widened = *selection;
	widened.from_ns =
		timeline_whole_slices(queries->profile, range_of(queries->profile, selection))
			.from_ns;
	struct scan scan = scan_start(queries, &widened);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		if (entry->time_ns >= history->merged_until_ns || !history->slice_ns) {
			weight_add(&timeline->cells.items[cell_at(timeline, entry->time_ns)].weight,
				   weight_of(entry));
			continue;
		}
		if (entry->time_ns >= slice.to_ns) {
			if (slice.to_ns)
				spread(timeline, slice, of_slice);
			slice.from_ns = entry->time_ns;
			slice.to_ns = slice.from_ns +
				      MIN(history->slice_ns - slice.from_ns % history->slice_ns,
					  history->merged_until_ns - slice.from_ns);
			of_slice = (struct weight){0};
		}
		weight_add(&of_slice, weight_of(entry));
	}
	if (slice.to_ns)
		spread(timeline, slice, of_slice);
}

static void add_digest(const struct profile *profile, const struct selection *selection,
		       struct timeline *timeline)
{
	const struct digest *digest = &profile->digest;
	const size_t series = DIGEST_EVENT(selection_event(profile, selection));
	for (size_t index = 0; index < timeline->cells.count; index++) {
		const struct range range = timeline_range(timeline, index);
		const uint64_t to_ns =
			index + 1 == timeline->cells.count ? selection->to_ns : range.to_ns;
		timeline->cells.items[index].weight = (struct weight){
			digest_between(digest, series, DIGEST_SAMPLES, range.from_ns, to_ns),
			digest_between(digest, series, DIGEST_PERIOD, range.from_ns, to_ns)};
	}
}

static void mark_gaps(const struct profile *profile, const struct selection *selection,
		      struct timeline *timeline)
{
	gap_list gaps = {0};
	gaps_query(profile, range_of(profile, selection), &gaps);
	ARRAY_EACH(gap, &gaps) {
		if (gap->from_ns == UNKNOWN ||
		    (selection->cpu != NO_CPU && gap->cpu != NO_CPU && gap->cpu != selection->cpu))
			continue;
		const size_t last = cell_at(timeline, gap->to_ns - (gap->to_ns > gap->from_ns));
		for (size_t index = cell_at(timeline, gap->from_ns); index <= last; index++) {
			timeline->cells.items[index].lossy |= gap->kind != GAP_THROTTLED;
			timeline->cells.items[index].throttled |= gap->kind == GAP_THROTTLED;
		}
	}
	ARRAY_FREE(&gaps);
}

void timeline_query(struct queries *queries, const struct selection *selection, uint64_t cell_ns,
		    size_t count, struct timeline *timeline)
{
	const struct range range = range_of(queries->profile, selection);
	*timeline = (struct timeline){.from_ns = range.from_ns, .cell_ns = cell_ns};
	if (!queries->profile->run.timed || range.from_ns == range.to_ns || !count)
		return;
	const uint64_t needed = (range.to_ns - range.from_ns - 1) / cell_ns + 1;
	struct selection shown = *selection;
	if (needed > count)
		shown.to_ns = range.from_ns + count * cell_ns;
	ARRAY_EXTEND(&timeline->cells, MIN(needed, count));
	if (queries->profile->options.digest.wanted)
		add_digest(queries->profile, &shown, timeline);
	else
		add_samples(queries, &shown, timeline);
	mark_gaps(queries->profile, &shown, timeline);
	ARRAY_EACH(cell, &timeline->cells)
		timeline->heaviest = MAX(timeline->heaviest, cell->weight.period);
}

void timeline_deinit(struct timeline *timeline)
{
	ARRAY_FREE(&timeline->cells);
}

int timeline_level(const struct timeline *timeline, size_t cell, int levels)
{
	const uint64_t period = timeline->cells.items[cell].weight.period;
	if (!period)
		return 0;
	/* To the nearest level, so that a steady load with a sample more or less looks steady. */
	const uint64_t halves = units_scale(2 * (uint64_t)levels, period, timeline->heaviest);
	return MAX(1, (int)(halves + 1) / 2);
}

uint64_t timeline_round_up(uint64_t ns)
{
	uint64_t power = 1;
	while (ns > 5 * power && power < UINT64_MAX / 100)
		power *= 10;
	return ns <= power ? power : ns <= 2 * power ? 2 * power : MAX(ns, 5 * power);
}
