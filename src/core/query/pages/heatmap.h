/* Lays a segment's samples out as a heatmap, for screens, text and pictures alike. */
#pragma once

#include "core/base/buffer.h"
#include "core/query/pages/pages.h"

/* What a heatmap shows in one cell. */
struct page_heat {
	uint64_t period;
	uint64_t page_bytes; /* The page size with the most weight. */
	uint64_t lead;       /* How much more it has than the other sizes. */
};

void page_heat_add(struct page_heat *heat, uint64_t page_bytes, uint64_t period);

/* What gives a cell its hue. */
enum page_class {
	PAGE_UNKNOWN,
	PAGE_SMALL,
	PAGE_HUGE,
	PAGE_GIANT,
	PAGE_CLASS_COUNT
};

enum page_class page_class_of(const struct pages *pages, uint64_t page_bytes);

/* From 1 to `levels` on a log scale between the coolest and the hottest cell; 0 for no samples. */
struct heat_scale {
	uint64_t coolest;
	uint64_t hottest;
};

void heat_scale_add(struct heat_scale *scale, uint64_t period);
int heat_level(const struct heat_scale *scale, uint64_t period, int levels);

/* A heatmap of place against time. A band is a row of it, and those without samples are left out.
 */
struct page_history {
	uint64_t band_bytes;
	uint64_t from_ns;
	uint64_t step_ns;
	size_t step_count;
	ARRAY(uint64_t) bands;   /* Where each starts, in order. */
	struct page_heat *cells; /* Band by band. */
	struct heat_scale scale;
	struct page_heat *totals; /* Of the whole segment, for each step. */
	/* The same for the heaviest segments, segment by segment. */
	size_t segment_count;
	struct page_heat *segments;
	struct heat_scale segment_scale;
};

/* The narrowest bands of which the segment's samples need no more than `band_limit`. */
uint64_t pages_band_to_fit(const struct pages *pages, const struct page_segment *segment,
			   size_t band_limit);

/* Set `band_bytes` first. If there are too many bands, it keeps those around `place`. */
void pages_history(struct queries *queries, const struct pages *pages,
		   const struct page_segment *segment, uint64_t place, size_t step_limit,
		   struct page_history *history);
void page_history_deinit(struct page_history *history);

/* A row of cells, or a stretch without samples that is left out. */
struct page_row {
	uint64_t start;
	uint64_t skipped_bytes; /* 0 for a row of cells. */
};

/* A segment in rows that each cover `columns` cells, which is a power of two. */
struct page_map {
	uint64_t cell_bytes;
	size_t columns;
	ARRAY(struct page_row) rows;
	struct heat_scale scale;
};

/* The smallest cells with which the segment takes no more than `row_limit` rows, if any do. */
uint64_t page_map_cell_to_fit(const struct pages *pages, const struct page_segment *segment,
			      size_t columns, size_t row_limit);

/* Set `cell_bytes` and `columns` first. */
void page_map_build(struct page_map *map, const struct page_segment *segment);
void page_map_deinit(struct page_map *map);

/* Fills in one row's `columns` cells. */
void page_map_cells(const struct page_map *map, const struct page_segment *segment, uint64_t start,
		    struct page_heat *cells);

/* Whether any of these bytes are mapped. */
bool segment_maps(const struct page_segment *segment, uint64_t start, uint64_t bytes);

/* The index of the first spot at or after a place. */
size_t segment_find(const struct page_segment *segment, uint64_t place);

/* Sums these bytes of a segment into `heat`, and returns their hottest spot or NULL. */
const struct spot *segment_sum(const struct page_segment *segment, uint64_t start, uint64_t bytes,
			       struct page_heat *heat);

/* "+0x040000" for an offset, "0x7f3a00200000" for an address. */
struct label segment_place_label(const struct page_segment *segment, uint64_t place);
