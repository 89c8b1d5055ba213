/* Measures what events cost a thread apart from their samples. The calling thread does each
 * operation without events, and then with the same ones as the target has, for every CPU. */
#pragma once

#include "pmu/capture/threads/attachment.h"

enum operation {
	OPERATION_SWITCH,   /* A thread's events are stopped, and later started. */
	OPERATION_HANDOVER, /* They pass to a thread that inherited the same, and keep running. */
	OPERATION_BIRTH,    /* They are copied for a new thread, started, stopped and freed. */
	OPERATION_MAPPING,  /* A record tells of new code. */
	OPERATION_COUNT,
};

struct target_events {
	ARRAY(struct column) columns;
	struct perf_event_attr guard; /* See spawners.h. Its size is 0 if there is none. */
};

/* Takes about 10 ms of CPU time, and binds the calling thread to its CPU. UNKNOWN where it fails.
 */
void calibrate_tasks(const struct kernel *kernel, const struct target_events *target,
		     uint64_t ns[OPERATION_COUNT]);
