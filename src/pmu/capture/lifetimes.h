/* The CPU time of each thread that is born and exits, added up from its context switches and
 * polls. Unlike the kernel's READ records, this costs the target nothing more. */
#pragma once

#include "core/base/map.h"
#include "core/record/record.h"

struct lifetimes {
	struct map total_ns; /* By tid, plus 1. */
	struct map running_since_ns;
};

/* Takes the records in order of time. True if this one is an exit, whose READ is in `read`. */
bool lifetimes_follow(struct lifetimes *lifetimes, const struct record *record,
		      struct record *read);

/* Forgets every thread, as after lost switches. It can be used again. */
void lifetimes_deinit(struct lifetimes *lifetimes);
