/* What profiling has cost the target so far: counts times unit costs. A patched kernel measures a
 * part of it, but never the interrupts, the switches or the copying of events to new threads. */
#pragma once

#include "pmu/cost/unit_costs.h"

/* Totals since the start. */
struct cost_counts {
	const uint64_t *samples; /* For each event. */
	uint64_t side_band_records;
	uint64_t operations[OPERATION_COUNT];
	uint64_t switch_hooks; /* Runs of a BPF program at the target's switches, in or out. */
	uint64_t copy_ns; /* What a BPF program has spent on stack copies. No unit cost has that. */
	uint64_t cpu_ns;  /* The target's. */
};

/* A running total. Each item was added at the unit cost that held when it was counted. */
struct cost_sum {
	uint64_t count;
	uint64_t ns;
};

/* All zeroes is nothing yet. */
struct total_cost {
	ARRAY(struct cost_sum) samples;
	struct cost_sum operations[OPERATION_COUNT];
};

void total_cost_deinit(struct total_cost *total);

/* Starts measurements of the unit costs as needed; with `last`, it waits for missing ones. False if
 * too little is known to report. */
bool total_cost_estimate(struct total_cost *total, struct unit_costs *units,
			 const struct cost_counts *counts, bool last, struct cost_record *estimate);

/* Combines an estimate with what a patched kernel measured. */
void total_cost_add_measured(struct cost_record *estimate, struct cost_record measured);
