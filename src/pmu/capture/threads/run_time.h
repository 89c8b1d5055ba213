/* How much the target has run, in the unit of each event that measures CPU time. unsampled.h needs
 * these readings in order with the samples, so they go through the queue as RUN_TIME records. */
#pragma once

#include "pmu/capture/threads/event_table.h"

/* The target's totals at one moment. */
struct cpu_times {
	uint64_t user_ns; /* By the scheduler. */
	uint64_t system_ns;
	uint64_t counted_ns; /* By the task-clock counter. */
	uint64_t exits;
	bool misses_children; /* See struct usage. */
};

struct timed_event {
	uint32_t number;
	bool in_ns;
	bool misses_kernel;
	uint64_t offset; /* Added to its present samplers' count, it gives the run's. May wrap. */
};

struct run_time {
	ARRAY(struct timed_event) events;
	struct cpu_times first;
	bool started;
};

/* Takes the clocks and cycles, unless the user asked for a part of the time with `:u` or `:k`. */
void run_time_init(struct run_time *run_time, const event_list *events);

/* Queues a reading for each event. The first one is where they count from. */
void run_time_report(struct run_time *run_time, const struct event_table *samplers,
		     struct cpu_times now, uint64_t time_ns, bool last, struct queue *queue);

/* Call before closing the samplers. */
void run_time_carry_over(struct run_time *run_time, const struct event_table *samplers);
