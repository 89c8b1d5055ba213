/* Counts what a ring has lost, from the lost counters of the events that write to it. */
#pragma once

#include "pmu/capture/tables/event_table.h"

enum {
	/* Every read of a running event interrupts the target, and few ticks are missed. */
	LOST_COUNTERS_POLLS_PER_SKIP = 4
};

/* New kernels also count as lost the ticks that a late timer skips, as when a virtual CPU stalls.
 * Those never were samples, so this writes off what the counters gain while a ring has room. */
void lost_counters_skip_missed_ticks(struct event_table *samplers, struct ring *ring);

/* Implements `count_lost`. `tracking` is empty if a sampler carries the side band. `outputs`
 * has the events that BPF programs write with, or is NULL. */
void lost_counters_count(struct event_table *samplers, struct event_table *tracking,
			 struct event_table *outputs, struct buffer_losses *buffer, bool stopped);
