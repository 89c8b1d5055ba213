/* The stacks of precise samples. PEBS and IBS note an exact address, and the kernel takes the stack
 * at an interrupt some instructions later, when the thread may have called or returned. Such a
 * stack counts as complete only where the code confirms that its callers are those of the address.
 */
#pragma once

#include "core/analyser/call_rates.h"

/* A sample's registers are "early" if they are from just after its instruction, as with PEBS from
 * Ice Lake on. Before that, and with IBS, they are "late": the interrupt's. No field says which, so
 * both are tried on an event's samples, and the one that unwinds more often wins. */
struct register_evidence {
	uint64_t moves;            /* Samples at an instruction that moves the stack pointer. */
	uint64_t consistent_moves; /* Those of them that unwind as early. */
	int32_t early_margin;      /* Samples that unwind only as early, less those only as late. */
};

/* Start with all zeroes, and set `unwinder`. */
struct precise {
	struct unwinder *unwinder;
	struct call_sites sites;
	ARRAY(struct register_evidence) events;
	struct call_rates call_rates;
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

/* Unwinds the stack copy of a sample in user space, and sets its `end`. `interrupt_ip` is where the
 * interrupt came, or 0. The sample's registers become those that the frames were found from, so
 * that a saved copy unwinds alike; they last until the next call. */
void precise_unwind(struct precise *precise, const struct unwind_space *space,
		    struct record *record, uint64_t interrupt_ip, struct frames *frames);

/* Turns the frames of an interrupt into those of the sample at `ip`. False if its callers are in
 * doubt. The frames may grow by one. */
bool precise_rewind(struct precise *precise, const struct unwind_space *space, uint64_t ip,
		    struct frames *frames);

/* The same for frames that the kernel found by frame pointers. */
bool precise_rewind_chain(struct precise *precise, const struct unwind_space *space, uint64_t ip,
			  struct frames *frames);
