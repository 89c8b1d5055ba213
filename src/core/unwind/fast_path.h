/* Walks the frames that have simple rules, which are nearly all. It keeps only pc, sp and fp, and
 * takes the outer frames from a trail if they have not changed. */
#pragma once

#include "core/unwind/rules.h"
#include "core/unwind/trail.h"

enum {
	FAST_PATH_TRAILS = 16,
	/* Each frame's address depends on the last frame, so cache misses are most of the cost. */
	STACK_PREFETCH_BYTES = 1024,
};

/* All zeroes is a new one. */
struct fast_path {
	struct trail trails[FAST_PATH_TRAILS];
	trail_frames walked; /* In its present run. */
};

void fast_path_deinit(struct fast_path *path);

/* Writes return addresses from `next` up to `end`, and returns where it got to. The walk is then
 * at the first frame that needs more. */
uint64_t *fast_path_walk(struct fast_path *path, const struct space_rules *rules, struct walk *walk,
			 uint64_t *next, const uint64_t *end);
