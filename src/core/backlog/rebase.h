/* Makes a recording start later than its run did. Some records hold totals since the start of
 * sampling: CPU time, counters, ptop's cost. What they had reached at the new start is taken off.
 * That is interpolated between the readings on either side, as for any range of a profile. */
#pragma once

#include "core/base/array.h"
#include "core/base/map.h"
#include "core/record/record.h"

struct rebase_base {
	struct record totals; /* Only its numbers and its time are valid. */
	bool settled;         /* It is for the new start, and no longer the reading before. */
};

/* Set the two times, and leave the rest zero. */
struct rebase {
	uint64_t old_start_ns;
	uint64_t start_ns;
	ARRAY(struct rebase_base) bases;
	struct map base_of_key; /* Counted from 1. */
};

/* Changes the record to fit the new start. False if it is a reading from before, to be left out. */
bool rebase_apply(struct rebase *rebase, struct record *record);

void rebase_deinit(struct rebase *rebase);
