/* Completes each sample's call chain: unwinds its stack copy, corrects for the skid of precise
 * events, and says whether the stack is complete, truncated or broken. */
#pragma once

#include "core/analyser/precise.h"
#include "core/model/profile.h"
#include "core/record/source.h"
#include "core/unwind/unwinder.h"

struct callchains {
	struct source *source;
	struct profile *profile;
	struct unwinder *unwinder;
	bool unwinds_again;        /* Even stack copies that came with a chain are unwound. */
	const struct space *space; /* Of the current sample. */
	uint64_t reported_top;     /* These two were last given to the source's note_stack_top. */
	int32_t reported_tid;
	ARRAY(uint64_t) chain;
	ARRAY(uint64_t) rewound; /* The chain, after the correction for skid. */
	struct precise precise;
};

void callchains_init(struct callchains *callchains, struct source *source, struct profile *profile,
		     enum unwinder_kind kind);
void callchains_deinit(struct callchains *callchains);

/* The record's chain may then point into `callchains`, until the next call. */
void callchains_complete(struct callchains *callchains, struct record *record);
