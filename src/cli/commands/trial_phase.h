/* One stretch of sampling in a huge-page trial. */
#pragma once

#include "cli/run.h"
#include "core/base/dialogue.h"
#include "core/hugepages/verdict.h"
#include "core/query/pages/pages.h"

/* All zeroes may be deinitialised. */
struct phase {
	struct run run;
	const struct profile *profile;
	struct pages pages; /* Of the one process. */
	struct measure huge_percent;
	struct measure cpu_percent;
	struct measure instructions_per_cycle;
	struct measure itlb_per_thousand;
};

/* Samples for `duration_ns`, and for up to ten times as long if the process runs little. */
bool phase_measure(struct phase *phase, int32_t pid, uint64_t duration_ns,
		   struct dialogue *dialogue, struct error *error);
void phase_deinit(struct phase *phase);

/* Says what was measured, with the noise. */
void phase_report(const struct phase *phase, const char *heading, struct dialogue *dialogue);
