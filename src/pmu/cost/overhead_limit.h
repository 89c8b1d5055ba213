/* --max-overhead: lowers the events' rates until their samples cost less than a share of the
 * target's CPU time. It goes by the unit costs on any kernel, since they include the interrupt. */
#pragma once

#include "core/record/queue.h"
#include "pmu/cost/total_cost.h"

struct overhead_limit {
	double percent; /* 0 for no limit. */
	event_list *events;
	const struct cost_counts *counts;
	struct unit_costs *units;
	struct queue *notices;
	/* The totals at the start of the window over which the cost is judged. */
	uint64_t *window_samples;
	uint64_t window_cpu_ns;
	uint64_t window_copy_ns;
	bool warned;
};

/* With a limit, it measures the events at once, and lowers any rate that starts too high. */
void overhead_limit_init(struct overhead_limit *limit, double percent, event_list *events,
			 const struct cost_counts *counts, struct unit_costs *units,
			 struct queue *notices);
void overhead_limit_deinit(struct overhead_limit *limit);

/* True if the last window cost too much, so that sampling must restart at the new rates. */
bool overhead_limit_lower_rates(struct overhead_limit *limit);
void overhead_limit_begin_window(struct overhead_limit *limit);

/* Warns once if the cost is over the limit, and lower rates can no longer make up for it. */
void overhead_limit_warn(struct overhead_limit *limit, const struct cost_record *cost, bool last);

/* The cap on single shares that brings their sum down to `total`. */
double overhead_limit_cap(const double *shares, size_t count, double total);
