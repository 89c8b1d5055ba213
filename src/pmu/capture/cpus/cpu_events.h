/* The perf events on one CPU. Each CPU has tables of its own, since the target may come to it late,
 * and since the kernel drops a CPU's events for good when it goes offline. */
#pragma once

#include "pmu/capture/cpus/filter.h"
#include "pmu/capture/tables/event_table.h"

/* What is opened on each CPU. */
struct cpu_plan {
	const struct capture_request *request;
	const struct filter *filter;
	struct ring_set *rings;
	struct perf_event_attr side_band;
	struct event counters[COUNTER_COUNT]; /* One that is not to be opened has no encoding. */
};

bool cpu_plan_init(struct cpu_plan *plan, const struct capture_request *request,
		   const struct filter *filter, struct ring_set *rings, struct error *error);

struct counter_tally {
	bool known;
	struct read_record sum;  /* The target's, over all the events that this CPU has had. */
	struct read_record last; /* The present event's own, when it was last read. */
};

struct cpu_events {
	const struct cpu_plan *plan;
	int cpu;
	struct event_table outputs;  /* The BPF program writes stacks with this one. */
	struct event_table tracking; /* The kernel's side band. */
	struct event_table counters;
	struct event_table samplers;
	ARRAY(int) guards;              /* The links from the samplers to the filter. */
	struct cost_record closed_cost; /* Of the events that have been closed. */
	struct counter_tally tallies[COUNTER_COUNT];
};

void cpu_events_init(struct cpu_events *events, const struct cpu_plan *plan, int cpu);

/* These two return 0 or an errno. The second closes any samplers first, for a new rate. */
int cpu_events_track(struct cpu_events *events, const struct ring *ring);
int cpu_events_sample(struct cpu_events *events, const struct ring *ring, bool with_samplers);

/* Closes all of them. They can be opened again. */
void cpu_events_close(struct cpu_events *events);

/* The column of the event with this id, or NULL. */
const struct event_column *cpu_events_identify(struct cpu_events *events, uint64_t id);

/* Adds what this CPU's counters have counted for the target. */
void cpu_events_read_counters(struct cpu_events *events,
			      struct read_record readings[COUNTER_COUNT]);

/* What a patched kernel has measured here, of the target and of others. */
struct cost_record cpu_events_read_cost(const struct cpu_events *events);
