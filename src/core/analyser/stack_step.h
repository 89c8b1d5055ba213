/* Gives each sample its whole chain, and says how the stack ended. */
#pragma once

#include "core/analyser/precise.h"
#include "core/model/profile.h"
#include "core/record/source.h"
#include "core/unwind/unwinder.h"

struct stack_step {
	struct source *source;
	struct profile *profile;
	struct unwinder *unwinder;
	bool second_opinion;       /* Unwinds stack copies again, even if they came with a chain. */
	const struct space *space; /* Of the sample in hand. */
	uint64_t told_top;
	int32_t told_tid;
	ARRAY(uint64_t) chain;
	ARRAY(uint64_t) rewound;
	struct precise precise;
};

void stack_step_init(struct stack_step *step, struct source *source, struct profile *profile,
		     enum unwinder_kind kind);
void stack_step_deinit(struct stack_step *step);

/* The record's chain may then point into the step, until the next call. */
void stack_step_run(struct stack_step *step, struct record *record);
