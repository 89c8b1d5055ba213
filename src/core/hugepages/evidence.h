/* Gathers, from this machine, why a live sample was on a small page. */
#pragma once

#include "core/query/pages/pages.h"

/* All zeroes is a new one. */
struct evidence {
	uint64_t started_ns;
	uint64_t spent_ns;
	uint64_t sweeps; /* The profile's, for which these numbers of mappings hold. */
	struct map due_ns_of_mapping;
	struct map answer_of_device;
};

void evidence_deinit(struct evidence *evidence);

/* Call it after the profile has taken the sample. True if it has made a BACKING record, which is
 * rare: only for a place that the profile cannot explain yet, or whose facts have changed. */
bool evidence_gather(struct evidence *evidence, struct profile *profile,
		     const struct record *sample, enum pages_side side, struct record *record);
