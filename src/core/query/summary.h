/* The figures at the top of every screen and report. They are cheap enough for every refresh. */
#pragma once

#include "core/base/buffer.h"
#include "core/query/queries.h"

enum {
	SUMMARY_STEPS = 48,
	/* Above this share of the target's CPU time, the cost deserves a warning. */
	COST_WARNING_PERCENT = 10,
};

enum cost_source {
	COST_NOT_KNOWN,
	COST_ESTIMATED,
	COST_FROM_KERNEL,
};

/* Counts are UNKNOWN, and shares NAN, where they were not measured. Texts are never NULL. */
struct summary {
	const char *target;
	uint32_t thread_count; /* Those that lived within the range. */
	uint32_t process_count;

	uint32_t event; /* The selection's, or NO_ID. */
	uint32_t event_count;
	const char *event_name;
	struct label rate;      /* "999 Hz", "every 10,000", or "" if it has none. */
	const char *call_graph; /* "dwarf", "fp", "lbr" or "no stacks". */
	struct event_kind kind;

	uint64_t from_ns; /* The selection's range, cut to the run. */
	uint64_t to_ns;
	uint64_t duration_ns; /* Of the whole run so far. */
	bool timed;           /* False if samples have no times: there is no range then. */
	bool whole_run;
	bool cuts_merged; /* An end of the range lies in merged history, so it is approximate. */

	/* The whole target's CPU use over the range, whatever is in focus. 100 is one core. */
	double cpu_percent;
	double cpu_steps[SUMMARY_STEPS]; /* The same, in equal steps of the range. */

	struct weight selected;
	struct weight stack_ends[STACK_END_COUNT];
	double whole_stacks_percent; /* By period, of the stacks that could be judged. */
	/* Within the range. A loss that straddles one of its ends counts in full. */
	uint64_t lost;
	uint64_t dropped;
	bool damaged; /* Further samples went with a damaged part of the recording. */
	uint64_t throttled_ns;
	double missing_percent; /* The lost and the dropped, of all samples raised; NAN if none. */

	double cost_percent; /* Of the target's CPU time. */
	enum cost_source cost_source;
	bool excludes_kernel; /* The event takes no samples there. */
	/* Of the target's CPU time, what it spent in a kernel that the event cannot see. It is 0 if
	 * the event sees the kernel. */
	double hidden_kernel_percent;

	bool asleep; /* The target lives, and used next to no CPU over the range. */
	bool exited;
	bool finished; /* No more records will come. */
};

void summary_query(struct queries *queries, const struct selection *selection,
		   struct summary *summary);

/* "0 lost, 12 dropped by ptop (1.0 % of all are missing)". With `in_full`, it also says what did
 * not happen. */
void summary_append_ledger(struct buffer *out, const struct summary *summary, bool in_full);

/* Whether the target was asleep over the summary's range, even if it has exited since. */
bool summary_slept(const struct profile *profile, const struct summary *summary);
