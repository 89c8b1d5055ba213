/* What one sample of each event costs the target, and one switch, new thread or mapping. In a
 * virtual machine these change by half from one second to the next, so a thread of their own keeps
 * measuring them, at growing intervals. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "pmu/events/event.h"

/* What the target does that costs more while it is profiled, samples apart. */
enum operation {
	OPERATION_SWITCH,   /* A context switch at which events are stopped or started. */
	OPERATION_HANDOVER, /* One at which they are swapped, and keep running. */
	OPERATION_BIRTH,    /* A thread is created and exits. */
	OPERATION_MAPPING,
	OPERATION_COUNT,
};

enum {
	UNIT_COST_MEASUREMENTS = 8
};

struct unit_cost {
	_Atomic uint64_t ns; /* The trimmed mean of `latest_ns`, or UNKNOWN. */
	uint64_t latest_ns[UNIT_COST_MEASUREMENTS];
	size_t measurements;
};

struct sample_unit_cost {
	struct event event; /* The measuring thread's copy. */
	struct unit_cost whole;
	struct unit_cost untimed; /* See struct sample_cost. */
};

/* Measures each operation once, on the measuring thread. `ns` starts as UNKNOWN. */
struct operation_benchmark {
	void (*run)(const void *context, uint64_t ns[OPERATION_COUNT]);
	const void *context;
	size_t event_count; /* How many it measures with, for the log. */
};

/* One thread at a time calls the functions below. */
struct unit_costs {
	const struct kernel *kernel;
	bool patched;
	const event_list *events;
	ARRAY(struct sample_unit_cost) samples;
	struct unit_cost operations[OPERATION_COUNT];
	struct operation_benchmark benchmark; /* The capture sets it, if it has one. */
	bool measures_operations;
	uint64_t rounds;
	uint64_t next_round_ns;
	pthread_t thread;
	bool has_thread;
	atomic_bool measuring;
};

void unit_costs_init(struct unit_costs *costs, const struct kernel *kernel, bool patched,
		     const event_list *events);
void unit_costs_deinit(struct unit_costs *costs);

/* Adds the operations to what is measured, and makes a round due. Ignored during a round. */
void unit_costs_include_operations(struct unit_costs *costs);

/* Starts a round of measurements in the background, if one is due. */
void unit_costs_update(struct unit_costs *costs);
void unit_costs_wait(struct unit_costs *costs);
