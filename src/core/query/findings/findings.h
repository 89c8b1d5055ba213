/* Findings and warnings: what stands out in a selection, and what makes its figures less reliable.
 */
#pragma once

#include "core/query/queries.h"
#include "core/query/time/gaps.h"

enum finding_kind {
	FINDING_ASLEEP,
	FINDING_BLOCKED,
	FINDING_PREEMPTED,
	FINDING_SMALL_PAGES,
	FINDING_HIDDEN_KERNEL,
	FINDING_UNSAMPLED,
	FINDING_LOST,
	FINDING_THROTTLED,
	FINDING_COST,
	FINDING_NO_SYMBOLS,
	FINDING_STACKS,
	FINDING_FEW_SAMPLES,
	FINDING_KIND_COUNT,
};

struct finding_names {
	const char *key;            /* blocked, small-pages, ... */
	const char *manual_section; /* A heading of ptop-analysis(7). */
};

extern const struct finding_names FINDING_KINDS[FINDING_KIND_COUNT];

struct finding {
	enum finding_kind kind;
	double percent; /* About how much of the profile it bears on, which ranks it. */
	struct sentence title;
	struct sentence evidence;
	struct sentence next_step;
	uint32_t object; /* Orders findings of a kind that has one for each object. */
};

extern const struct column FINDING_COLUMNS[];

struct warning {
	bool covered; /* A finding says the same. */
	char *text;
};

struct findings {
	ARRAY(struct finding) ranked;
	/* The profile's notices, and every problem with it, even one too small to be a finding. */
	ARRAY(struct warning) warnings;
};

void findings_query(struct queries *queries, const struct selection *selection,
		    struct findings *findings);
void findings_deinit(struct findings *findings);

/* Leaves out the warnings that a finding repeats, for where both are shown. */
void findings_drop_covered(struct findings *findings);
