#include "core/query/pages/map.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Rows stay well below the size of an address space, so that their sums cannot wrap. */
#define LARGEST_CELL (UINT64_C(1) << 48)

enum {
	/* Up to so many rows without samples are drawn, since that shows the distance better. */
	COLD_ROWS_KEPT = 2
};

/* A running majority vote, which is exact for two sizes. */
void heat_add(struct page_heat *heat, uint64_t page_bytes, uint64_t period)
{
	heat->period += period;
	if (heat->page_bytes == page_bytes) {
		heat->lead += period;
	} else if (period > heat->lead) {
		heat->page_bytes = page_bytes;
		heat->lead = period - heat->lead;
	} else {
		heat->lead -= period;
	}
}

enum page_class page_class_of(const struct pages *pages, uint64_t page_bytes)
{
	if (page_bytes < pages->huge_bytes)
		return page_bytes ? PAGE_SMALL : PAGE_UNKNOWN;
	return page_bytes == pages->huge_bytes ? PAGE_HUGE : PAGE_GIANT;
}

void heat_scale_add(struct heat_scale *scale, uint64_t period)
{
	if (period && (!scale->coolest || period < scale->coolest))
		scale->coolest = period;
	scale->hottest = MAX(scale->hottest, period);
}

int heat_level(const struct heat_scale *scale, uint64_t period, int levels)
{
	if (!period)
		return 0;
	if (period >= scale->hottest)
		return levels;
	/* A level spans a factor of two at least, so that noise among equals does not look like
	 * heat.
	 */
	const double range = log2((double)scale->hottest / (double)MAX(scale->coolest, 1));
	const double below = log2((double)scale->hottest / (double)period);
	const int level = levels - (int)(below / fmax(range, 4) * levels);
	return MAX(level, 1);
}

size_t zone_find(const struct zone *zone, uint64_t place)
{
	size_t low = 0;
	for (size_t high = zone->spots.count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		if (zone->spots.items[middle].place < place)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool zone_maps(const struct zone *zone, uint64_t start, uint64_t bytes)
{
	size_t low = 0;
	for (size_t high = zone->spans.count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		if (zone->spans.items[middle].end <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < zone->spans.count && (zone->spans.items[low].start <= start ||
					   zone->spans.items[low].start - start < bytes);
}

const struct spot *zone_sum(const struct zone *zone, uint64_t start, uint64_t bytes,
			    struct page_heat *heat)
{
	const struct spot *hottest = NULL;
	*heat = (struct page_heat){0};
	for (size_t index = zone_find(zone, start); index < zone->spots.count; index++) {
		const struct spot *spot = &zone->spots.items[index];
		if (spot->place - start >= bytes)
			break;
		heat_add(heat, spot->page_bytes, spot->weight.period);
		if (!hottest || spot->weight.period > hottest->weight.period)
			hottest = spot;
	}
	return hottest;
}

struct label zone_place_label(const struct zone *zone, uint64_t place)
{
	struct label label;
	if (zone->by_offset)
		snprintf(label.text, sizeof label.text, "+0x%0*" PRIx64,
			 ARRAY_LAST(&zone->spans)->end > 16 * MIB ? 7 : 6, place);
	else
		snprintf(label.text, sizeof label.text, "0x%" PRIx64, place);
	return label;
}

/* Takes rows by their numbers: from `first` up to `end`. */
static void add_cold_rows(struct page_map *map, const struct zone *zone, uint64_t first,
			  uint64_t end)
{
	const uint64_t row_bytes = map->cell_bytes * map->columns;
	if (end <= first)
		return;
	if (end - first > COLD_ROWS_KEPT || !zone_maps(zone, first * row_bytes, row_bytes)) {
		ARRAY_PUSH(&map->rows,
			   (struct page_row){first * row_bytes, (end - first) * row_bytes});
		return;
	}
	for (uint64_t row = first; row < end; row++)
		ARRAY_PUSH(&map->rows, (struct page_row){.start = row * row_bytes});
}

/* Stops once there are more than `row_limit`. */
static void lay_out_rows(struct page_map *map, const struct zone *zone, size_t row_limit)
{
	const uint64_t row_bytes = map->cell_bytes * map->columns;
	uint64_t next = zone->spans.items[0].start / row_bytes;
	map->rows.count = 0;
	for (size_t index = 0; index < zone->spots.count && map->rows.count <= row_limit;) {
		const uint64_t row = zone->spots.items[index].place / row_bytes;
		add_cold_rows(map, zone, next, row);
		ARRAY_PUSH(&map->rows, (struct page_row){.start = row * row_bytes});
		next = row + 1;
		const uint64_t end = next * row_bytes;
		index = end ? zone_find(zone, end) : zone->spots.count;
	}
	add_cold_rows(map, zone, next, (ARRAY_LAST(&zone->spans)->end - 1) / row_bytes + 1);
}

uint64_t page_map_cell_to_fit(const struct pages *pages, const struct zone *zone, size_t columns,
			      size_t row_limit)
{
	CLEANUP(page_map_deinit) struct page_map map = {pages->base_bytes, columns, {0}, {0}};
	/* Mappings that lie far apart keep a row each, or they would shrink to a dot. */
	row_limit = MAX(row_limit, MIN(zone->spans.count, 3) * 2 - 1);
	for (; map.cell_bytes < LARGEST_CELL; map.cell_bytes *= 2) {
		lay_out_rows(&map, zone, row_limit);
		if (map.rows.count <= row_limit)
			break;
	}
	return map.cell_bytes;
}

void page_map_build(struct page_map *map, const struct zone *zone)
{
	map->cell_bytes = MIN(map->cell_bytes, LARGEST_CELL);
	lay_out_rows(map, zone, SIZE_MAX);
	map->scale = (struct heat_scale){.hottest = zone->least_hot_period};
	uint64_t cell = 0;
	uint64_t period = 0;
	ARRAY_EACH(spot, &zone->spots) {
		if ((spot->place & -map->cell_bytes) != cell) {
			heat_scale_add(&map->scale, period);
			cell = spot->place & -map->cell_bytes;
			period = 0;
		}
		period += spot->weight.period;
	}
	heat_scale_add(&map->scale, period);
}

void page_map_deinit(struct page_map *map)
{
	ARRAY_FREE(&map->rows);
}

void page_map_cells(const struct page_map *map, const struct zone *zone, uint64_t start,
		    struct page_heat *cells)
{
	for (size_t column = 0; column < map->columns; column++)
		zone_sum(zone, start + column * map->cell_bytes, map->cell_bytes, &cells[column]);
}
