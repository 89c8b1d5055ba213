/* The stacks of precise samples. PEBS and IBS note an exact address, and the kernel takes the stack
 * at an interrupt some instructions later, when the thread may have called or returned. Such a
 * stack counts as complete only where the code bears out that its callers are those of the address.
 */
#pragma once

#include "core/analyser/paces.h"

/* From Ice Lake on, a sample's registers are those just after its instruction. Before, and with
 * IBS, they are the interrupt's. No field says which, so an event's samples are left to show it. */
struct register_evidence {
	/* Samples at an instruction that moves the stack, and those that unwind from just after. */
	uint64_t moves;
	uint64_t sound_moves;
	int32_t lead; /* Samples that unwind only from there, less those only from the interrupt. */
};

/* All zeroes but for the unwinder is a new one. */
struct precise {
	struct unwinder *unwinder;
	struct call_sites sites;
	ARRAY(struct register_evidence) events;
	struct paces paces;
	ARRAY(uint64_t) other_frames;
	uint64_t registers[2][64];
};

/* Leaf first: an exact address, then return addresses. */
struct frames {
	uint64_t *addresses;
	size_t count;
	size_t capacity;
};

void precise_deinit(struct precise *precise);

/* Unwinds the stack copy of a sample in user space, and sets its `end`. `interrupted` is where the
 * interrupt came, or 0. The sample's registers become those that the frames were found from, so
 * that a saved copy unwinds alike; they last until the next call. */
void precise_unwind(struct precise *precise, const struct unwind_space *space,
		    struct record *record, uint64_t interrupted, struct frames *frames);

/* Turns the frames of an interrupt into those of the sample at `ip`. False if its callers are in
 * doubt. The frames may grow by one. */
bool precise_rewind(struct precise *precise, const struct unwind_space *space, uint64_t ip,
		    struct frames *frames);

/* The same for frames that the kernel found by frame pointers. */
bool precise_rewind_chain(struct precise *precise, const struct unwind_space *space, uint64_t ip,
			  struct frames *frames);
