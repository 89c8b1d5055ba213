/* What differs between architectures. Each is described on every host, so that a recording from
 * one can be unwound on the other. Registers go by their DWARF numbers. */
#pragma once

#include "core/unwind/rule.h"

enum {
	MACHINE_REGISTERS = 33,
	NO_REGISTER = 63,
	/* How much code `recognise` is shown on each side of an address. */
	CODE_REACH_BYTES = 16,
};

struct machine {
	uint16_t elf_machine;
	uint8_t pc; /* Also the highest number. */
	uint8_t sp;
	uint8_t fp;
	uint8_t link;   /* Holds the return address on entry, or NO_REGISTER if the stack does. */
	uint8_t result; /* Of a system call. */
	uint8_t sampled_bit[MACHINE_REGISTERS]; /* In perf's register mask. */
	uint8_t signal_word[MACHINE_REGISTERS]; /* In the frame that the kernel builds. */
	uint64_t address_mask;                  /* Strips a return address of its signature. */
	struct rule at_entry;                   /* On a function's first instruction. */
	struct rule in_init;                    /* In the body of _init and _fini. */
	/* The rule for well-known instructions, or RULE_NONE. `code` points at the byte that is
	 * looked up: an instruction's first, or the last one before a return address. */
	struct rule (*recognise)(const uint8_t *code);
	/* The same for a function with frame pointers that has not set up its own, or is done
	 * with it. `code` points at an instruction. */
	struct rule (*recognise_frameless)(const uint8_t *code);
	/* Whether a direct call ends at `code`, and how far from there it leads. */
	bool (*call_before)(const uint8_t *code, int64_t *distance);
};

extern const struct machine MACHINE_X86_64;
extern const struct machine MACHINE_AARCH64;
