/* Tells the BPF program what unwinding has shown of how much stack is worth copying. All of it runs
 * on the reader's thread. */
#pragma once

#include "core/record/source.h"
#include "pmu/capture/cpus/filter_abi.h"

/* All zeroes is an empty one. */
struct stack_hints {
	struct stack_need {
		int32_t pid;
		uint32_t deepest_bytes;
		uint64_t cut_ns; /* When a copy was last too short. */
	} needs[FILTER_REACH_SLOTS];
};

void stack_hints_note_top(struct filter_settings *settings, int32_t tid, struct stack_top top);

/* `bytes` is UNKNOWN if the copy was too short. */
void stack_hints_note_use(struct stack_hints *hints, struct filter_settings *settings, int32_t pid,
			  uint64_t bytes);
