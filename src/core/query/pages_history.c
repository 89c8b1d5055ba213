/* A zone's samples by place and time. */
#include "core/query/pages_map.h"
#include "core/query/pages_tally.h"

enum {
	BAND_LIMIT = 1024
};

/* The index of the first spot of the band after the one that holds spot `index`. */
static size_t next_band(const struct zone *zone, size_t index, uint64_t band_bytes)
{
	const uint64_t end = (zone->spots.items[index].place & -band_bytes) + band_bytes;
	return end ? zone_find(zone, end) : zone->spots.count;
}

uint64_t pages_band_to_fit(const struct pages *pages, const struct zone *zone, size_t band_limit)
{
	for (uint64_t band_bytes = pages->base_bytes;; band_bytes *= 2) {
		size_t index = 0;
		for (size_t count = 0; count < band_limit && index < zone->spots.count; count++)
			index = next_band(zone, index, band_bytes);
		if (index == zone->spots.count || band_bytes >> 62)
			return band_bytes;
	}
}

static void choose_bands(const struct zone *zone, uint64_t place, struct page_history *history)
{
	const uint64_t mask = -history->band_bytes;
	size_t index = zone_find(zone, place & mask);
	for (size_t count = 0; index && count < BAND_LIMIT / 2; count++)
		index = zone_find(zone, zone->spots.items[index - 1].place & mask);
	for (; index < zone->spots.count && history->bands.count < BAND_LIMIT;
	     index = next_band(zone, index, history->band_bytes))
		ARRAY_PUSH(&history->bands, zone->spots.items[index].place & mask);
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

/* For each of the tally's spots, its band from 1; 0 outside the zone, NO_ID outside the bands. */
static uint32_t *number_bands(const struct page_tally *tally, const struct zone *zone,
			      const struct page_history *history)
{
	uint32_t *bands = memory_zeroed(tally->spots.count, sizeof *bands);
	size_t band = 0;
	ARRAY_EACH(number, &tally->order) {
		const struct tally_spot *found = &tally->spots.items[*number];
		if (found->zone != zone->id)
			continue;
		const uint64_t start = found->spot.place & -history->band_bytes;
		while (band + 1 < history->bands.count && history->bands.items[band] < start)
			band++;
		bands[*number] = history->bands.items[band] == start ? (uint32_t)band + 1 : NO_ID;
	}
	return bands;
}

void pages_history(struct queries *queries, const struct pages *pages, const struct zone *zone,
		   uint64_t place, size_t step_limit, struct page_history *history)
{
	const struct profile *profile = queries->profile;
	const struct page_tally *tally = queries->page_tallies[pages->side];
	choose_bands(zone, place, history);
	choose_steps(profile, &tally->window.selection, step_limit, history);
	const size_t steps = history->step_count;
	history->cells = memory_zeroed(history->bands.count * steps, sizeof *history->cells);
	history->totals = memory_zeroed(steps, sizeof *history->totals);
	AUTO_FREE uint32_t *bands = number_bands(tally, zone, history);

	size_t step = 0;
	struct scan scan = scan_start(queries, &tally->window.selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		const uint32_t spot = page_tally_site(tally, profile, entry)->spot;
		if (!bands[spot])
			continue;
		while (step + 1 < steps &&
		       entry->time_ns >= history->from_ns + (step + 1) * history->step_ns)
			step++;
		const uint64_t page_bytes = tally->spots.items[spot].spot.page_bytes;
		heat_add(&history->totals[step], page_bytes, entry->period);
		if (bands[spot] != NO_ID)
			heat_add(&history->cells[(bands[spot] - 1) * steps + step], page_bytes,
				 entry->period);
	}
	for (size_t index = 0; index < history->bands.count * steps; index++)
		heat_scale_add(&history->scale, history->cells[index].period);
}

void page_history_deinit(struct page_history *history)
{
	ARRAY_FREE(&history->bands);
	free(history->cells);
	free(history->totals);
}
