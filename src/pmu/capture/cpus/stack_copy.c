#include "pmu/capture/cpus/stack_copy.h"

#include "core/unwind/registers.h"

/* Stands in for a page that was not present. It may be one that was swapped out, and zeroes there
 * would read as the end of the stack. No code is at such an address. */
static const int ABSENT_BYTE = 0x7f;

void joined_stack_add(struct joined_stack *stack, struct cursor raw, uint64_t ring_losses)
{
	struct filter_piece piece;
	cursor_read(&raw, &piece, sizeof piece);
	if (piece.first) {
		stack->first = piece;
		stack->ring_losses = ring_losses;
		stack->bytes.count = 0;
	}
	const size_t joined = stack->bytes.count;
	if (!piece.size || piece.size > raw.left || piece.offset < joined ||
	    piece.offset > FILTER_STACK_LIMIT_BYTES)
		return;
	ARRAY_RESERVE(&stack->bytes, (size_t)piece.offset + piece.size);
	memset(stack->bytes.items + joined, ABSENT_BYTE, piece.offset - joined);
	stack->bytes.count = piece.offset;
	buffer_append(&stack->bytes, raw.next, piece.size);
}

bool joined_stack_attach(const struct joined_stack *stack, struct sample_record *sample,
			 uint64_t ring_losses)
{
	/* The kernel announces a loss before the next record, and so before this sample. */
	if (stack->ring_losses != ring_losses)
		return false;
	if (!sample->registers || !stack->first.limit_bytes) {
		sample->registers = NULL;
		sample->register_abi = PERF_SAMPLE_REGS_ABI_NONE;
		return true;
	}
	const bool matches = (uint32_t)sample->registers[UNWIND_SP_POSITION] == stack->first.sp_low;
	sample->stack_limit_bytes = stack->first.limit_bytes;
	sample->stack_bytes = matches ? (uint32_t)stack->bytes.count : 0;
	sample->stack = sample->stack_bytes ? stack->bytes.items : NULL;
	return true;
}
