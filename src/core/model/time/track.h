/* A few running totals over time. Between two points they are taken to grow evenly, so old points
 * can go without changing what a long range adds up to. All zeroes is an empty track. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/array.h"

enum {
	TRACK_VALUES = 4,
	/* At this coarseness a track keeps a handful of points for each doubling of their age. */
	TRACK_COARSEST = 10,
};

struct track_point {
	uint64_t time_ns;
	uint64_t values[TRACK_VALUES];
};

struct track {
	ARRAY(struct track_point) points;
};

/* The totals start from nothing at time 0. A point that is not the latest replaces the latest. */
void track_add(struct track *track, struct track_point point);

/* The totals at a time. Before the first point and after the last they stand still. */
struct track_point track_at(const struct track *track, uint64_t time_ns);

/* How much each total grew from one point to another. */
struct track_point track_growth(struct track_point from, struct track_point to);

/* The growth over a range. Its time_ns is how much of the range the track covers. */
struct track_point track_between(const struct track *track, uint64_t from_ns, uint64_t to_ns);

/* Drops points, more of the older ones; each step of coarseness drops about half. */
void track_thin(struct track *track, unsigned coarseness, uint64_t now_ns);

/* The newest point that could be dropped is the third from the end, as the last may still move.
 * It has a neighbour on each side. NULL if the track is too short. */
const struct track_point *track_spare_point(const struct track *track);
void track_drop_spare_point(struct track *track);
