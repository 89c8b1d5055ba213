/* Carries one CPU's stack copies from the ring to the queue's reader. At each step only the part
 * that has changed since the last copy travels, and the receiver keeps the rest. */
#pragma once

#include "core/base/cursor.h"
#include "core/base/suffix_buffer.h"
#include "core/record/record.h"
#include "pmu/capture/cpus/filter_abi.h"

/* The collector's end. All zeroes is an empty one. */
struct joined_stack {
	struct suffix_buffer bytes;
	struct filter_piece first;
	uint32_t missing_bytes; /* At the front. Pieces come from the top down. */
	bool lacks_kept_part;
	uint64_t ring_losses; /* When the first piece came. */
	/* The last copy that the reader keeps, and how much of it is still the same here. */
	uint64_t queued_copies;
	uint64_t queued_ns;
	uint32_t queued_same_bytes;
};

/* `ring_losses` counts the records that the ring has announced as lost so far. */
void joined_stack_add(struct joined_stack *stack, struct cursor raw, uint64_t ring_losses);

/* Gives the sample what the reader lacks of its stack. False if a piece of it was lost. */
bool joined_stack_attach(const struct joined_stack *stack, int cpu, struct record *record,
			 uint64_t ring_losses);

/* Call it if the queue has taken that sample. */
void joined_stack_note_queued(struct joined_stack *stack, const struct record *record);

/* The reader's end: makes the sample's stack whole, until the next call for that CPU. `last_copies`
 * has one for each CPU. */
void stack_copy_restore(struct suffix_buffer *last_copies, struct sample_record *sample);
