/* One frame of a walk up a stack, and the ways to step to its caller. */
#pragma once

#include <elfutils/libdw.h>
#include <string.h>

#include "core/unwind/machine.h"

enum step_result {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_PAST_COPY,
	STEP_BROKEN,
	STEP_NEEDS_REGISTER, /* One whose value is not known in this frame. */
	STEP_UNSUPPORTED,    /* Another way of stepping may do. */
};

struct stack_copy {
	const uint8_t *bytes;
	uint64_t start;
	uint64_t word_starts; /* At how many offsets a whole word can be read. */
	uint64_t number;      /* As in struct sample_record. */
	uint64_t kept_from;   /* The address from which it is as the copy before. */
};

struct walk {
	const struct machine *machine;
	struct stack_copy stack;
	uint64_t known; /* A bit for each valid register. */
	uint64_t registers[MACHINE_REGISTERS];
	bool interrupted; /* The pc is exact, not a return address. */
	bool sp_guessed;  /* A frame pointer led here, and did not tell the size of its frame. */
};

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
	const uint64_t offset = address - stack->start;
	if (offset >= stack->word_starts)
		return false;
	memcpy(value, stack->bytes + offset, sizeof *value);
	return true;
}

static inline void stack_prefetch(const struct stack_copy *stack, uint64_t address)
{
	__builtin_prefetch((const void *)((uintptr_t)stack->bytes + (address - stack->start)));
}

static inline uint64_t register_bit(uint64_t number)
{
	return UINT64_C(1) << number;
}

static inline bool walk_knows(const struct walk *walk, uint64_t number)
{
	return number < MACHINE_REGISTERS && walk->known & register_bit(number);
}

static inline void walk_set(struct walk *walk, unsigned number, uint64_t value)
{
	walk->registers[number] = value;
	walk->known |= register_bit(number);
}

static inline uint64_t walk_pc(const struct walk *walk)
{
	return walk->registers[walk->machine->pc];
}

/* A return address points past the call, which may be the next function's first byte. */
static inline uint64_t walk_lookup_address(const struct walk *walk)
{
	return walk_pc(walk) - !walk->interrupted;
}

/* Why the word at this address is not in the copy: the stack goes on there, or it is nonsense. */
enum step_result walk_missing(const struct walk *walk, uint64_t address);

/* Each of these leaves the walk as it was unless it returns STEP_DONE. */

/* For RULE_FROM_SP, RULE_FROM_FP and RULE_FRAME_POINTER. Keeps only pc, sp and fp. */
enum step_result walk_by_rule(struct walk *walk, struct rule rule);
enum step_result walk_by_row(struct walk *walk, Dwarf_Frame *row);
enum step_result walk_by_signal_frame(struct walk *walk);
