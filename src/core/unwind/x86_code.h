/* The few x86-64 instructions that move the stack or lead to another function. Finding them takes
 * no disassembler, which is optional and too slow for every sample. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	X86_LONGEST_BYTES = 15,
	X86_CALL_OPCODE = 0xe8,
};

enum x86_kind {
	X86_OTHER,
	X86_UNREADABLE,
	X86_CALL,
	X86_INDIRECT_CALL,
	X86_JUMP, /* With a condition or without. */
	X86_INDIRECT_JUMP,
	X86_RETURN,
	X86_MOVES_STACK, /* push, pop, leave, and adding to the stack pointer. */
};

struct x86_instruction {
	enum x86_kind kind;
	uint8_t length;   /* Not known for X86_OTHER. */
	int64_t distance; /* From its first byte to where a direct call or jump leads. */
};

/* X86_LONGEST_BYTES must be readable. */
struct x86_instruction x86_decode(const uint8_t *code);

/* A quick test for the jumps by which a long function can go on in another. */
static inline bool x86_may_leave(const uint8_t *code)
{
	return code[0] == 0xe9 || code[0] == 0xeb || (code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
}

static inline bool x86_is_call(enum x86_kind kind)
{
	return kind == X86_CALL || kind == X86_INDIRECT_CALL;
}

static inline bool x86_moves_stack(enum x86_kind kind)
{
	return x86_is_call(kind) || kind == X86_MOVES_STACK || kind == X86_RETURN;
}
