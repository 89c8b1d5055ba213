#include "core/unwind/trail.h"

void trail_deinit(struct trail *trail)
{
	ARRAY_FREE(&trail->frames);
	suffix_buffer_deinit(&trail->addresses);
}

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
	const uint64_t kept_from = stack.number && stack.number == trail->copy_number + 1
					   ? stack.kept_from
					   : UINT64_MAX;
	for (; same > frames && same->sp < kept_from; same--) {
		if (still_calls(same - 1, same, &stack, address_mask))
			continue;
		/* No frame below a change can be joined, so each is checked once. */
		*left = (size_t)(same - frames);
		return false;
	}
	return true;
}

void trail_update(struct trail *trail, size_t kept, const trail_frames *inner,
		  const struct stack_copy *stack)
{
	const size_t count = inner->count;
	struct trail_frame *frames = ARRAY_RESERVE(&trail->frames, kept + count);
	uint64_t *addresses = suffix_buffer_renew(&trail->addresses, count * sizeof *addresses,
						  kept * sizeof *addresses);
	trail->frames.count = kept + count;
	trail->copy_number = stack->number;
	for (size_t index = 0; index < count; index++) {
		addresses[index] = inner->items[index].pc;
		frames[kept + count - 1 - index] = inner->items[index];
	}
	ARRAY_TRIM_IF_SPARSE(&trail->frames);
}

uint64_t *trail_copy_addresses(const struct trail *trail, uint64_t *addresses)
{
	return mempcpy(addresses, suffix_buffer_start(&trail->addresses),
		       trail->addresses.size - sizeof *addresses);
}
