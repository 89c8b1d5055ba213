/* The whole target's counters over a range, scaled for multiplexing. Focus does not narrow them. */
#pragma once

#include "core/query/selection.h"

/* A selection's range, cut to the run. */
struct range {
	uint64_t from_ns;
	uint64_t to_ns;
};

struct range range_of(const struct profile *profile, const struct selection *selection);

/* One of `count` equal steps of a range. */
struct range range_step(struct range range, size_t index, size_t count);

enum metric {
	METRIC_CPU,
	METRIC_FAULTS,
	METRIC_SWITCHES,
	METRIC_IPC,
	METRIC_ITLB,
	METRIC_DTLB,
	METRIC_COUNT,
};

/* Below this, a reading is worth calling scaled. */
#define FULLY_COUNTED_PERCENT 99.5

struct counter_reading {
	double value;           /* NAN if it was not measured. */
	double counted_percent; /* Below 100 if the PMU was shared, so that the value is scaled. */
};

struct counter_reading counters_read(const struct profile *profile, enum metric metric,
				     struct range range);

const char *metric_key(enum metric metric);  /* itlb_misses_per_1000 */
const char *metric_name(enum metric metric); /* iTLB misses */
const char *metric_unit(enum metric metric); /* per 1,000 instructions */
struct label metric_label(enum metric metric, double value);

/* The target's CPU time, from the best account that there is, or UNKNOWN. */
uint64_t counters_cpu_ns(const struct profile *profile, struct range range);

/* Both are NAN without a PMU. */
double counters_itlb_per_thousand(const struct profile *profile, const struct selection *selection);
double counters_ipc(const struct profile *profile, const struct selection *selection);
