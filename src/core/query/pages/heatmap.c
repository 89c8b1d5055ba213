#include "core/query/pages/heatmap.h"

#include <inttypes.h>
#include <math.h>

/* Rows stay well below the size of an address space, so that their sums cannot wrap. */
#define LARGEST_CELL (UINT64_C(1) << 48)

enum {
	/* Up to so many rows without samples are drawn, since that shows the distance better. */
	COLD_ROWS_KEPT = 2
};

/* A running majority vote, which is exact for two sizes. */
void page_heat_add(struct page_heat *heat, uint64_t page_bytes, uint64_t period)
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
	/* A level spans at least a factor of two, so that sampling noise does not look like heat.
	 */
	const double range = log2((double)scale->hottest / (double)MAX(scale->coolest, 1));
	const double below = log2((double)scale->hottest / (double)period);
	const int level = levels - (int)(below / fmax(range, 4) * levels);
	return MAX(level, 1);
}

size_t segment_find(const struct page_segment *segment, uint64_t place)
{
	return ARRAY_COUNT_WHILE(spot, &segment->spots, spot->place < place);
}

bool segment_maps(const struct page_segment *segment, uint64_t start, uint64_t bytes)
{
	const size_t index = ARRAY_COUNT_WHILE(span, &segment->spans, span->end <= start);
	if (index == segment->spans.count)
		return false;
	const uint64_t first = segment->spans.items[index].start;
	return first <= start || first - start < bytes;
}

const struct spot *segment_sum(const struct page_segment *segment, uint64_t start, uint64_t bytes,
			       struct page_heat *heat)
{
	const struct spot *hottest = NULL;
	*heat = (struct page_heat){0};
	for (size_t index = segment_find(segment, start); index < segment->spots.count; index++) {
		const struct spot *spot = &segment->spots.items[index];
		if (spot->place - start >= bytes)
			break;
		page_heat_add(heat, spot->page_bytes, spot->weight.period);
		if (!hottest || spot->weight.period > hottest->weight.period)
			hottest = spot;
	}
	return hottest;
}

struct label segment_place_label(const struct page_segment *segment, uint64_t place)
{
	if (!segment->by_offset)
		return label_of("0x%" PRIx64, place);
	return label_of("+0x%0*" PRIx64, ARRAY_LAST(&segment->spans)->end > 16 * MIB ? 7 : 6,
			place);
}

/* Takes rows by their numbers: from `first` up to `end`. */
static void add_cold_rows(struct page_map *map, const struct page_segment *segment, uint64_t first,
			  uint64_t end)
{
	const uint64_t row_bytes = map->cell_bytes * map->columns;
	if (end <= first)
		return;
	if (end - first > COLD_ROWS_KEPT || !segment_maps(segment, first * row_bytes, row_bytes)) {
		ARRAY_PUSH(&map->rows,
			   (struct page_row){first * row_bytes, (end - first) * row_bytes});
		return;
	}
	for (uint64_t row = first; row < end; row++)
		ARRAY_PUSH(&map->rows, (struct page_row){.start = row * row_bytes});
}

/* Stops once there are more than `row_limit`. */
static void lay_out_rows(struct page_map *map, const struct page_segment *segment, size_t row_limit)
{
	const uint64_t row_bytes = map->cell_bytes * map->columns;
	uint64_t next = segment->spans.items[0].start / row_bytes;
	map->rows.count = 0;
	for (size_t index = 0; index < segment->spots.count && map->rows.count <= row_limit;) {
		const uint64_t row = segment->spots.items[index].place / row_bytes;
		add_cold_rows(map, segment, next, row);
		ARRAY_PUSH(&map->rows, (struct page_row){.start = row * row_bytes});
		next = row + 1;
		const uint64_t end = next * row_bytes;
		index = end ? segment_find(segment, end) : segment->spots.count;
	}
	add_cold_rows(map, segment, next, (ARRAY_LAST(&segment->spans)->end - 1) / row_bytes + 1);
}

uint64_t page_map_cell_to_fit(const struct pages *pages, const struct page_segment *segment,
			      size_t columns, size_t row_limit)
{
	CLEANUP(page_map_deinit) struct page_map map = {pages->base_bytes, columns, {0}, {0}};
	/* Mappings that lie far apart keep a row each, or they would shrink to a dot. */
	row_limit = MAX(row_limit, MIN(segment->spans.count, 3) * 2 - 1);
	for (; map.cell_bytes < LARGEST_CELL; map.cell_bytes *= 2) {
		lay_out_rows(&map, segment, row_limit);
		if (map.rows.count <= row_limit)
			break;
	}
	return map.cell_bytes;
}

void page_map_build(struct page_map *map, const struct page_segment *segment)
{
	map->cell_bytes = MIN(map->cell_bytes, LARGEST_CELL);
	lay_out_rows(map, segment, SIZE_MAX);
	map->scale = (struct heat_scale){.hottest = segment->least_hot_period};
	uint64_t cell = 0;
	uint64_t period = 0;
	ARRAY_EACH(spot, &segment->spots) {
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

void page_map_cells(const struct page_map *map, const struct page_segment *segment, uint64_t start,
		    struct page_heat *cells)
{
	for (size_t column = 0; column < map->columns; column++)
		segment_sum(segment, start + column * map->cell_bytes, map->cell_bytes,
			    &cells[column]);
}
