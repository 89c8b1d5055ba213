/* How to get from one address to its caller, in one word. The canonical frame address, or CFA,
 * is the caller's stack pointer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rule_kind {
	RULE_NONE,
	RULE_FROM_SP,       /* The CFA is the stack pointer plus an offset. */
	RULE_FROM_FP,       /* The CFA is the frame pointer plus an offset. */
	RULE_FRAME_POINTER, /* As RULE_FROM_FP, but only by convention: there is no CFI. */
	RULE_ROW,           /* It takes the whole row of CFI. */
	RULE_UNREADABLE,    /* There may be CFI, but libdw does not understand it. */
	RULE_SIGNAL_RETURN, /* The kernel saved the registers here. */
	RULE_CLONE,         /* Outermost in the new thread; a function's entry in the old one. */
	RULE_OUTERMOST,
	RULE_COROUTINE_END, /* Outermost, and returned to though it made no call. */
	RULE_OTHER_STACK,   /* The caller is on a stack that was not copied. */
	RULE_UNMAPPED,
};

struct rule {
	enum rule_kind kind : 4;
	int return_offset : 18; /* From the CFA. 0 if it is still in the link register. */
	int fp_offset : 18;     /* From the CFA. 0 if the register is unchanged. */
	int cfa_offset : 24;
} __attribute__((packed, aligned(8)));

_Static_assert(sizeof(struct rule) == sizeof(uint64_t),
	       "a rule has no padding, so that it can be interned");

#define RULE_OF(rule_kind) ((struct rule){.kind = (rule_kind)})

/* Both architectures keep the old frame pointer, then the return address, where the new points. */
#define RULE_FRAME_RECORD(rule_kind)                                                               \
	((struct rule){                                                                            \
		.kind = (rule_kind), .cfa_offset = 16, .return_offset = -8, .fp_offset = -16})
