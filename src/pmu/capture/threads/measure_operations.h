/* Measures what events cost a thread apart from their samples. The calling thread times each
 * operation without events, and then with the same ones as a thread of the target has. */
#pragma once

#include "pmu/capture/tables/event_table.h"

/* A copy of those events, which the measuring thread can read while the tables change. */
struct thread_events {
	const struct kernel *kernel;
	ARRAY(struct event_column) columns;
	struct perf_event_attr guard; /* See swap_guards.h. Its size is 0 if there is none. */
	atomic_bool switches_paused;  /* The one member that changes. See switch_records.h. */
};

void thread_events_init(struct thread_events *events, const struct event_table *tracking,
			const struct event_table *samplers, const struct perf_event_attr *guard);

/* An operation_benchmark on a struct thread_events. It takes about 10 ms of CPU time, and binds the
 * calling thread to its CPU. */
void measure_operations(const void *thread_events, uint64_t ns[OPERATION_COUNT]);
