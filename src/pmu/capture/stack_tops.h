/* Where each thread's outermost frame ends. The kernel copies a stack to the end of its mapping,
 * and what lies above the frames (arguments, the environment, random padding, thread-local data)
 * is often more than they are. The analyser learns the place, and the collector stops there. */
#pragma once

#include <stdatomic.h>

#include "core/record/record.h"

enum {
	STACK_TOP_SLOTS = 256
};

/* All zeroes knows of none. */
struct stack_tops {
	struct stack_top_slot {
		_Atomic int32_t tid; /* 0 while it is being written. */
		_Atomic uint64_t address;
		_Atomic uint64_t last_word;
	} slots[STACK_TOP_SLOTS];
};

/* These two may run on different threads. */
void stack_tops_note(struct stack_tops *tops, int32_t tid, struct stack_top top);
void stack_tops_trim(const struct stack_tops *tops, struct record *record);
