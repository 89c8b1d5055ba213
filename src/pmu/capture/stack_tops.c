#include "pmu/capture/stack_tops.h"

#include <string.h>

#include "core/unwind/registers.h"

void stack_tops_note(struct stack_tops *tops, int32_t tid, struct stack_top top)
{
	struct stack_top_slot *slot = &tops->slots[(uint32_t)tid % STACK_TOP_SLOTS];
	if (slot->tid == tid && slot->address == top.address && slot->last_word == top.last_word)
		return;
	slot->tid = 0;
	slot->address = top.address;
	slot->last_word = top.last_word;
	slot->tid = tid;
}

void stack_tops_trim(const struct stack_tops *tops, struct record *record)
{
	struct sample_record *sample = &record->sample;
	const struct stack_top_slot *slot = &tops->slots[(uint32_t)record->tid % STACK_TOP_SLOTS];
	if (!sample->stack || !sample->registers || sample->register_mask != UNWIND_REGISTER_MASK ||
	    record->tid <= 0 || slot->tid != record->tid)
		return;
	const uint64_t bytes = slot->address - sample->registers[UNWIND_SP_POSITION];
	uint64_t word = 0;
	if (bytes < sizeof word || bytes >= sample->stack_bytes)
		return;
	/* The top may be from before an exec, or another thread may have taken the slot meanwhile.
	 */
	memcpy(&word, sample->stack + bytes - sizeof word, sizeof word);
	if (word == slot->last_word && slot->tid == record->tid)
		sample->stack_bytes = (uint32_t)bytes;
}
