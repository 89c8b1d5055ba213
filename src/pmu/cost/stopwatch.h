/* Times small operations on the calling thread, to compare them with and without events. */
#pragma once

#include "pmu/capture/ring.h"

/* The time of one call, from a few batches of `count`; or UNKNOWN if one returned false. It empties
 * `ring` between batches, unless that is NULL. */
uint64_t stopwatch_ns(struct ring *ring, bool (*operate)(void *), void *context, unsigned count);

/* The same for mapping a file as code. */
uint64_t stopwatch_mapping_ns(struct ring *ring);

/* The difference, at least 0. UNKNOWN if either is. */
uint64_t stopwatch_added_ns(uint64_t with_ns, uint64_t without_ns);

/* Giving this thread the name that it has, which is the cheapest way to pass a tracepoint. */
uint64_t stopwatch_rename_ns(void);
