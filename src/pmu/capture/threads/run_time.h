/* How much the target has run, in the unit of each event that measures CPU time. unsampled.h needs
 * these readings in order with the samples, so they go through the queue as RUN_TIME records. */
#pragma once

#include "pmu/capture/tables/event_table.h"

struct timed_event {
	uint32_t number;
	bool in_ns;
	bool misses_kernel;
	uint64_t offset; /* Added to its present samplers' count, it gives the run's. May wrap. */
};

struct run_time {
	ARRAY(struct timed_event) events;
	bool started;
	/* The target's totals at the first reading. */
	uint64_t first_usage[USAGE_PART_COUNT];
	uint64_t first_task_clock_ns;
	/* The part of the task clock that polls found in switches, while the events were stopped.
	 * The owner sets this. */
	uint64_t switching_ns;
};

/* Takes the clocks and cycles, unless the user asked for a part of the time with `:u` or `:k`. */
void run_time_init(struct run_time *run_time, const event_list *events);

/* Queues a reading for each event, relative to the first call. */
void run_time_report(struct run_time *run_time, const struct event_table *samplers,
		     const struct intake *intake, uint64_t task_clock_ns, uint64_t time_ns,
		     bool last);

/* Call before closing the samplers. */
void run_time_carry_over(struct run_time *run_time, const struct event_table *samplers);
