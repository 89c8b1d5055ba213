/* Where a capture delivers its records. The intake counts them, trims their stack copies
 * and queues them. */
#pragma once

#include "pmu/capture/loss.h"
#include "pmu/cost/total_cost.h"
#include "pmu/target/usage.h"

enum {
	STACK_TOP_SLOTS = 256
};

/* Where each thread's outermost frame ends. The kernel copies a stack to the end of its mapping,
 * and what lies above the frames (arguments, the environment, random padding, thread-local data)
 * is often more than they are. The analyser learns the place, and the intake stops there. */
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

struct intake {
	struct queue *queue;
	struct usage *usage; /* Learns of new processes. */
	struct loss_ledger losses;
	struct stack_tops stack_tops;
	struct cost_counts counts; /* The capture counts the handovers. */
	uint64_t switches_out;
	uint64_t exits;
	uint64_t changes; /* Counts what the analyser should hear of soon. */
};

/* Takes a record of the target's from `buffer`. A sample or a LOSS_HARDWARE must have its event's
 * number. The record is copied. False if it is a sample for which there was no room. */
bool intake_take(struct intake *intake, struct buffer_losses *buffer, struct record *record);
/* For side band that came through no buffer of the ledger's. */
void intake_take_side_band(struct intake *intake, const struct record *record);
