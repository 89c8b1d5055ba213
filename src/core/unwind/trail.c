#include "core/unwind/trail.h"

/* The caller's stack pointer follows from the callee's registers, so it need not be checked. */
static inline bool still_calls(const struct trail_frame *caller, const struct trail_frame *callee,
			       const struct stack_copy *stack, uint64_t address_mask)
{
	uint64_t pc = 0;
	uint64_t fp = caller->fp;
	return stack_read(stack, caller->sp + (uint64_t)callee->return_offset, &pc) &&
	       (pc & address_mask) == caller->pc &&
	       (!callee->fp_offset ||
		stack_read(stack, caller->sp + (uint64_t)callee->fp_offset, &fp)) &&
	       fp == caller->fp;
}

bool trail_is_joined(const struct trail *trail, size_t *left, struct trail_frame frame,
		     const struct stack_copy *given, uint64_t address_mask)
{
	const struct trail_frame *frames = trail->frames.items;
	const struct stack_copy stack = *given;
	while (*left && frames[*left - 1].sp < frame.sp)
		--*left;
	const struct trail_frame *same = frames + *left - 1;
	if (!*left || same->sp != frame.sp || same->pc != frame.pc || same->fp != frame.fp)
		return false;
	while (same > frames && still_calls(same - 1, same, &stack, address_mask))
		same--;
	/* No frame below a change can be joined, so each is checked once. */
	if (same > frames)
		*left = (size_t)(same - frames);
	return same == frames;
}

void trail_update(struct trail *trail, size_t kept, const trail_frames *inner)
{
	ARRAY_RESERVE(&trail->frames, kept + inner->count);
	trail->frames.count = kept + inner->count;
	for (size_t index = 0; index < inner->count; index++)
		trail->frames.items[kept + index] = inner->items[inner->count - 1 - index];
}
