#include "pmu/capture/cpus/stack_copy.h"

#include "core/base/memory.h"
#include "core/unwind/registers.h"

/* Stands in for a page that was not present. It may be one that was swapped out, and zeroes there
 * would read as the end of the stack. No code is at such an address. */
static const int ABSENT_BYTE = 0x7f;
/* A copy's number has its CPU's in the top bits. */
static const unsigned CPU_SHIFT = 48;

static void begin_copy(struct joined_stack *stack, const struct filter_piece *first,
		       uint64_t ring_losses)
{
	const bool follows = first->number == stack->first.number + 1 && !stack->missing_bytes &&
			     !stack->lacks_kept_part && first->kept_bytes <= stack->bytes.size;
	const uint32_t kept_bytes = follows ? first->kept_bytes : 0;
	stack->lacks_kept_part = kept_bytes != first->kept_bytes;
	stack->first = *first;
	stack->ring_losses = ring_losses;
	stack->missing_bytes = first->stack_bytes - kept_bytes;
	stack->queued_same_bytes = MIN(stack->queued_same_bytes, kept_bytes);
	suffix_buffer_renew(&stack->bytes, stack->missing_bytes, kept_bytes);
}

void joined_stack_add(struct joined_stack *stack, struct cursor raw, uint64_t ring_losses)
{
	struct filter_piece piece;
	cursor_read(&raw, &piece, sizeof piece);
	if (piece.stack_bytes > FILTER_STACK_LIMIT_BYTES || piece.kept_bytes > piece.stack_bytes)
		return;
	if (piece.first)
		begin_copy(stack, &piece, ring_losses);
	const uint64_t end = (uint64_t)piece.offset + piece.size;
	if (!piece.stack_bytes || piece.number != stack->first.number || piece.size > raw.left ||
	    end > stack->missing_bytes)
		return;
	uint8_t *start = suffix_buffer_start(&stack->bytes);
	memset(start + end, ABSENT_BYTE, stack->missing_bytes - end);
	memcpy(start + piece.offset, raw.next, piece.size);
	stack->missing_bytes = piece.offset;
}

bool joined_stack_attach(const struct joined_stack *stack, int cpu, struct record *record,
			 uint64_t ring_losses)
{
	struct sample_record *sample = &record->sample;
	/* The kernel announces a loss before the next record, and so before this sample. */
	if (stack->ring_losses != ring_losses || stack->missing_bytes || stack->lacks_kept_part)
		return false;
	if (!sample->registers || !stack->first.limit_bytes) {
		sample->registers = NULL;
		sample->register_abi = PERF_SAMPLE_REGS_ABI_NONE;
		return true;
	}
	sample->stack_limit_bytes = stack->first.limit_bytes;
	if ((uint32_t)sample->registers[UNWIND_SP_POSITION] != stack->first.sp_low ||
	    !stack->bytes.size)
		return true;
	/* The queue sorts by time, so a sample that came late has to stand alone. */
	if (record->time_ns >= stack->queued_ns) {
		sample->stack_number = (uint64_t)cpu << CPU_SHIFT | (stack->queued_copies + 1);
		sample->stack_kept_bytes = stack->queued_same_bytes;
	}
	sample->stack = suffix_buffer_start(&stack->bytes);
	sample->stack_bytes = (uint32_t)stack->bytes.size - sample->stack_kept_bytes;
	return true;
}

void joined_stack_note_queued(struct joined_stack *stack, const struct record *record)
{
	if (!record->sample.stack_number)
		return;
	stack->queued_copies++;
	stack->queued_ns = record->time_ns;
	stack->queued_same_bytes = (uint32_t)stack->bytes.size;
}

void stack_copy_restore(struct suffix_buffer *last_copies, struct sample_record *sample)
{
	if (!sample->stack_number)
		return;
	sample->stack =
		suffix_buffer_update(&last_copies[sample->stack_number >> CPU_SHIFT], sample->stack,
				     sample->stack_bytes, sample->stack_kept_bytes);
	sample->stack_bytes += sample->stack_kept_bytes;
}
