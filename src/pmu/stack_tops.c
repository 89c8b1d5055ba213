#include "pmu/stack_tops.h"

#include <string.h>

#include "core/unwind/registers.h"

void stack_tops_note(struct stack_tops *tops, int32_t tid, struct stack_top top)
{
	const size_t slot = (uint32_t)tid % STACK_TOP_SLOTS;
	if (tops->slots[slot].address != top.address ||
	    tops->slots[slot].last_word != top.last_word) {
		tops->slots[slot].address = top.address;
		tops->slots[slot].last_word = top.last_word;
	}
}

void stack_tops_trim(const struct stack_tops *tops, struct record *record)
{
	struct sample_record *sample = &record->sample;
	if (!sample->stack || !sample->registers || sample->register_mask != UNWIND_REGISTER_MASK)
		return;
	const size_t slot = (uint32_t)record->tid % STACK_TOP_SLOTS;
	const uint64_t bytes = tops->slots[slot].address - sample->registers[UNWIND_SP_POSITION];
	uint64_t word = 0;
	if (bytes < sizeof word || bytes >= sample->stack_bytes)
		return;
	/* The slot may be another thread's, half written, or from before an exec. */
	memcpy(&word, sample->stack + bytes - sizeof word, sizeof word);
	if (word == tops->slots[slot].last_word)
		sample->stack_bytes = (uint32_t)bytes;
}
