/* Joins the pieces of a stack that the BPF program wrote to a ring, for the sample that follows. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/record/record.h"
#include "pmu/capture/cpus/filter_abi.h"

/* One for each ring. All zeroes is an empty one. */
struct joined_stack {
	struct buffer bytes;
	struct filter_piece first;
	uint64_t ring_losses; /* When the first piece came. */
};

/* `ring_losses` counts the records that the ring has announced as lost so far. */
void joined_stack_add(struct joined_stack *stack, struct cursor raw, uint64_t ring_losses);

/* Gives the sample its stack. False if a piece of it was lost. */
bool joined_stack_attach(const struct joined_stack *stack, struct sample_record *sample,
			 uint64_t ring_losses);
