/* The whole target's counters over a range, scaled for multiplexing. Focus does not narrow them. */
#pragma once

#include "core/query/selection.h"

enum metric {
	METRIC_CPU,
	METRIC_FAULTS,
	METRIC_SWITCHES,
	METRIC_IPC,
	METRIC_ITLB,
	METRIC_DTLB,
	METRIC_COUNT,
};

struct metric_definition {
	const char *key;     /* itlb_misses_per_1000 */
	const char *name;    /* iTLB misses */
	const char *unit;    /* per 1,000 instructions */
	const char *counter; /* The name in its READ records. */
	const char *per;     /* Another counter, or NULL for time. */
	double factor;
};

extern const struct metric_definition METRICS[METRIC_COUNT];

/* A counter that ran for less of the time than this is labelled as scaled. */
#define FULLY_COUNTED_PERCENT 99.5

struct counter_reading {
	double value;           /* NAN if it was not measured. */
	double counted_percent; /* Below 100 if the PMU was shared, so that the value is scaled. */
};

struct counter_reading counters_read(const struct profile *profile, enum metric metric,
				     struct range range);
double counters_value(const struct profile *profile, enum metric metric,
		      const struct selection *selection);

/* As units_share, but NAN if either is UNKNOWN. */
double known_share(uint64_t part, uint64_t whole);

struct label metric_label(enum metric metric, double value);

/* The target's CPU time, or UNKNOWN. It comes from the first that the profile has of: the
 * task-clock counter, the scheduler's statistics, context switches, and a timer's samples. */
uint64_t counters_cpu_ns(const struct profile *profile, struct range range);
