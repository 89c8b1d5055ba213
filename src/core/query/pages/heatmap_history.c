/* A segment's samples by place and time. */
#include "core/query/pages/heatmap.h"
#include "core/query/pages/tally.h"

enum {
	BAND_LIMIT = 1024,
	SEGMENT_LIMIT = 24,
};

/* The index of the first spot of the band after the one that holds spot `index`. */
static size_t next_band(const struct page_segment *segment, size_t index, uint64_t band_bytes)
{
	const uint64_t end = (segment->spots.items[index].place & -band_bytes) + band_bytes;
	return end ? segment_find(segment, end) : segment->spots.count;
}

uint64_t pages_band_to_fit(const struct pages *pages, const struct page_segment *segment,
			   size_t band_limit)
{
	for (uint64_t band_bytes = pages->base_bytes;; band_bytes *= 2) {
		size_t index = 0;
		for (size_t count = 0; count < band_limit && index < segment->spots.count; count++)
			index = next_band(segment, index, band_bytes);
		if (index == segment->spots.count || band_bytes >> 62)
			return band_bytes;
	}
}

static void choose_bands(const struct page_segment *segment, uint64_t place,
			 struct page_history *history)
{
	const uint64_t mask = -history->band_bytes;
	size_t index = segment_find(segment, place & mask);
	for (size_t count = 0; index && count < BAND_LIMIT / 2; count++)
		index = segment_find(segment, segment->spots.items[index - 1].place & mask);
	for (; index < segment->spots.count && history->bands.count < BAND_LIMIT;
	     index = next_band(segment, index, history->band_bytes))
		ARRAY_PUSH(&history->bands, segment->spots.items[index].place & mask);
}

/* Steps are whole milliseconds and start at their multiples, so a live picture scrolls without
 * shimmering. They are never finer than the history. */
static void choose_steps(const struct profile *profile, const struct selection *selection,
			 size_t step_limit, struct page_history *history)
{
	const uint64_t last_ns = MIN(selection->to_ns - 1, profile->duration_ns);
	const uint64_t from_ns = MIN(selection->from_ns, last_ns);
	uint64_t step_ns =
		((last_ns - from_ns) / (MAX(step_limit, 2) - 1) / NS_PER_MS + 1) * NS_PER_MS;
	if (from_ns < profile->history.merged_until_ns)
		step_ns = MAX(step_ns, profile->history.slice_ns);
	history->step_ns = step_ns;
	history->from_ns = from_ns - from_ns % step_ns;
	history->step_count = (last_ns - history->from_ns) / step_ns + 1;
}

/* Where a spot's samples go. Both count from 1, and 0 is nowhere. */
struct spot_rows {
	uint16_t band;
	uint16_t segment;
};

static struct spot_rows *find_rows(const struct page_tally *tally, const struct pages *pages,
				   const struct page_segment *segment,
				   const struct page_history *history)
{
	AUTO_FREE uint16_t *ranks = memory_zeroed(tally->segments.count, sizeof *ranks);
	for (size_t rank = 0; rank < history->segment_count; rank++)
		ranks[pages->segments.items[rank].id] = (uint16_t)(rank + 1);
	/* The chosen segment always has a row of totals, after those of the heaviest. */
	if (!ranks[segment->id])
		ranks[segment->id] = (uint16_t)(history->segment_count + 1);
	struct spot_rows *rows = memory_zeroed(tally->spots.count, sizeof *rows);
	size_t band = 0;
	ARRAY_EACH(number, &tally->order) {
		const struct spot *found = &tally->spots.items[*number];
		rows[*number].segment = found->segment == NO_ID ? 0 : ranks[found->segment];
		if (found->segment != segment->id)
			continue;
		const uint64_t start = found->place & -history->band_bytes;
		while (band + 1 < history->bands.count && history->bands.items[band] < start)
			band++;
		if (history->bands.items[band] == start)
			rows[*number].band = (uint16_t)(band + 1);
	}
	return rows;
}

void pages_history(struct queries *queries, const struct pages *pages,
		   const struct page_segment *segment, uint64_t place, size_t step_limit,
		   struct page_history *history)
{
	const struct profile *profile = queries->profile;
	const struct page_tally *tally = queries->page_tallies[pages->side];
	choose_bands(segment, place, history);
	choose_steps(profile, &tally->window.selection, step_limit, history);
	const size_t steps = history->step_count;
	history->segment_count = MIN(pages->segments.count, SEGMENT_LIMIT);
	history->cells = memory_zeroed(history->bands.count * steps, sizeof *history->cells);
	history->segments =
		memory_zeroed((history->segment_count + 1) * steps, sizeof *history->segments);
	history->totals = &history->segments[MIN((size_t)(segment - pages->segments.items),
						 history->segment_count) *
					     steps];
	AUTO_FREE struct spot_rows *rows = find_rows(tally, pages, segment, history);

	size_t step = 0;
	struct scan scan = scan_start(queries, &tally->window.selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		while (step + 1 < steps &&
		       entry->time_ns >= history->from_ns + (step + 1) * history->step_ns)
			step++;
		const uint32_t spot = page_tally_site(tally, profile, entry)->spot;
		const uint64_t bytes = tally->spots.items[spot].page_bytes;
		if (rows[spot].segment)
			page_heat_add(&history->segments[(rows[spot].segment - 1U) * steps + step],
				      bytes, entry->period);
		if (rows[spot].band)
			page_heat_add(&history->cells[(rows[spot].band - 1U) * steps + step], bytes,
				      entry->period);
	}
	for (size_t index = 0; index < history->bands.count * steps; index++)
		heat_scale_add(&history->scale, history->cells[index].period);
	for (size_t index = 0; index < history->segment_count * steps; index++)
		heat_scale_add(&history->segment_scale, history->segments[index].period);
}

void page_history_deinit(struct page_history *history)
{
	ARRAY_FREE(&history->bands);
	free(history->cells);
	free(history->segments);
}
