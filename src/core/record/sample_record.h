/* The body of a SAMPLE record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/record/sample_facts.h"

/* The most that one record may count: 13 days in nanoseconds, or a petabyte. */
#define SAMPLE_COUNT_LIMIT (UINT64_C(1) << 50)

enum {
	/* Of a chain: a megabyte of the smallest frames, and the kernel's. */
	SAMPLE_CHAIN_LIMIT = (1 << 17) + 1024,
};

enum stack_end {
	STACK_UNJUDGED,  /* Not unwound yet, or no stack was taken. */
	STACK_COMPLETE,  /* It reached its thread's first frame. */
	STACK_TRUNCATED, /* The stack copy, or the kernel's frame limit, ran out. */
	STACK_BROKEN,
	STACK_END_COUNT,
};

/* The end of a thread's frames: the word below `address` returns to the code that started it. */
struct stack_top {
	uint64_t address;
	uint64_t last_word;
};

/* Two addresses at which no architecture can have code. Recordings hold both.
 * The first is that of [unsampled]: its samples count 0, and their periods are CPU time that no
 * real sample covered. The second is the frame [folded], in files that ptop 0.1.0 saved with `w`.
 */
#define UNSAMPLED_ADDRESS UINT64_C(0x7f01ded000001000)
#define SAVED_FOLDED_ADDRESS UINT64_C(0x7f01ded000000000)

struct wire_details;

struct sample_record {
	uint64_t ip;
	uint64_t period; /* Always set, from the event if the sample has none. */
	uint64_t count;  /* The samples this stands for: 1, unless they were merged or folded. */
	uint64_t data_address;
	uint64_t code_page_bytes; /* 0 if unknown. */
	uint64_t data_page_bytes;
	struct sample_facts facts;
	struct sample_weights weights;
	/* Leaf first and aligned, with the kernel's PERF_CONTEXT_ marks. After each mark comes an
	 * exact address, then return addresses. LBR stacks and deferred chains arrive in this form
	 * too. */
	const uint64_t *chain;
	uint32_t chain_length;
	enum stack_end end; /* Set once `chain` holds the unwound stack. */
	/* See named_frames.h. With these, an `ip` of 0 means that no address was sampled. */
	const uint8_t *named_frames;
	uint32_t named_frames_bytes;
	uint64_t register_abi;
	uint64_t register_mask;
	const uint64_t *registers;  /* One for each bit of the mask; NULL if there are none. */
	const uint8_t *stack;       /* The copy of the user stack, from its stack pointer up. */
	uint32_t stack_bytes;       /* The valid part. */
	uint32_t stack_limit_bytes; /* What was asked for. */
	/* A source may number its copies, from 1. The last `stack_kept_bytes` of one are then what
	 * the copy with the number before had at the same addresses. Neither is ever saved. */
	uint64_t stack_number;
	uint32_t stack_kept_bytes;
	const struct wire_details *details; /* Its other fields in a recording, or NULL. */
	bool derived; /* A group member's count, read with its leader's sample (`:S`). */
};
