/* Adds up the selected samples in equal cells of time, for the Timeline view. */
#pragma once

#include "core/query/queries.h"
#include "core/query/time/gaps.h"

struct timeline_cell {
	struct weight weight;
	bool lossy; /* A loss overlaps it. */
	bool throttled;
	bool merged; /* Its samples are an even share of a longer slice's. */
};

struct timeline {
	uint64_t from_ns;
	uint64_t cell_ns;
	ARRAY(struct timeline_cell) cells;
	uint64_t heaviest; /* The largest period of a cell. */
};

/* Up to `count` cells from the start of the selection's range; fewer if that or the run ends. */
void timeline_query(struct queries *queries, const struct selection *selection, uint64_t cell_ns,
		    size_t count, struct timeline *timeline);
void timeline_deinit(struct timeline *timeline);

static inline struct range timeline_range(const struct timeline *timeline, size_t cell)
{
	const uint64_t from_ns = timeline->from_ns + cell * timeline->cell_ns;
	return (struct range){from_ns, from_ns + MIN(timeline->cell_ns, UINT64_MAX - from_ns)};
}

/* 0 for no samples, else from 1 to `levels` by the cell's share of the heaviest. */
int timeline_level(const struct timeline *timeline, size_t cell, int levels);

/* The shortest round time, 1, 2 or 5 times a power of ten, that is at least this long. */
uint64_t timeline_round_up(uint64_t ns);

/* Widens a range to whole slices of merged history, where samples have lost their exact times. */
struct range timeline_whole_slices(const struct profile *profile, struct range range);
