/* Where a capture delivers its records. The intake counts and queues them. */
#pragma once

#include "pmu/capture/loss.h"
#include "pmu/capture/stack_tops.h"
#include "pmu/cost/total_cost.h"
#include "pmu/target/usage.h"

struct intake {
	struct queue *queue;
	struct usage *usage; /* Learns of new processes. */
	struct loss_ledger losses;
	struct stack_tops stack_tops;
	struct cost_counts counts; /* The capture counts the handovers. */
	uint64_t switches_out;
	uint64_t exits;
};

/* Takes a record of the target's from `buffer`. A sample or a LOSS_HARDWARE must have its event's
 * number. The record is copied. */
void intake_take(struct intake *intake, struct buffer_losses *buffer, struct record *record);
