/* Whether a profile can be trusted, and what it cost. Focus does not narrow it. */
#pragma once

#include "core/query/summary.h"
#include "core/query/time/gaps.h"

struct gap_row {
	struct gap gap;
	char remedy[64];
};

/* Over the whole run. What was not measured is UNKNOWN or NAN. */
struct cost_row {
	const char *key;
	const char *name;
	uint64_t count;
	uint64_t ns;
	double percent;       /* Of the target's CPU time; for a stage of ptop, of one core. */
	uint64_t measured_ns; /* The part of `ns` that a patched kernel timed. */
	uint64_t estimated_ns;
};

enum {
	STAGE_COUNT = 3
};

struct event_row {
	const char *name;
	double exact_percent; /* Samples whose address did not skid. */
	char *story;          /* In words: what raises it, its precision and its fallbacks. */
};

struct overhead {
	struct summary summary;
	uint64_t kept;  /* SAMPLE records in the range, over all events. */
	uint64_t taken; /* Kept, lost and dropped; UNKNOWN if loss is. */
	ARRAY(struct gap_row) gaps;
	struct cost_row costs[COST_PART_COUNT];
	double measured_percent; /* The sums of their two parts. */
	double estimated_percent;
	bool reaches_others;   /* The events are on CPUs that the target shares with them. */
	uint64_t others_ns;    /* What other programs have lost, by estimate. */
	double others_percent; /* Of one core. */
	const char *capture;   /* "" if it is not known. */
	char *capture_story;   /* In words, with why it is not a better one. */
	double self_percent;   /* ptop's own CPU time, of one core. */
	struct cost_row stages[STAGE_COUNT];
	uint64_t memory_bytes;
	uint64_t memory_budget_bytes;
	uint64_t ring_bytes;
	double ring_peak_percent;
	ARRAY(struct event_row) events;
	struct counter_reading readings[METRIC_COUNT];
};

void overhead_query(struct queries *queries, const struct selection *selection,
		    struct overhead *overhead);
void overhead_deinit(struct overhead *overhead);

/* For a struct overhead, of which they need only `kept`, `taken` and the summary. */
extern const struct column TOTALS_COLUMNS[];

/* Every counter value that was read within the range, in order of time. */
table_query reads_query;

/* overhead.kept by itself. */
uint64_t overhead_kept(const struct profile *profile, const struct selection *selection);

/* A cost as a percentage of the target's CPU time, and at most 100. NAN if it is not known. */
double cost_share(uint64_t ns, uint64_t cpu_ns);

/* "partly measured", "an estimate" or "not known". */
const char *cost_source_name(enum cost_source source);

/* Tells what a patched kernel measured from what was estimated. */
struct sentence overhead_kernel_note(const struct overhead *overhead);

/* The cost to other programs, in words. Empty if the capture has none to tell of. */
struct sentence overhead_others_text(const struct overhead *overhead);

/* "41,203 x 3.1 us", or as much of that as is known. */
struct sentence cost_row_text(const struct cost_row *row, const char *times_sign);
