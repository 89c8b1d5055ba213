#include <elf.h>
#include <string.h>

#include "core/unwind/machine.h"

#define SYSTEM_CALL 0xd4000001U
#define SELECT_CALL(number) (0xd2800008U | (number) << 5) /* mov x8, #number */
#define RETURN 0xd65f03c0U
#define SIGN_RETURN_ADDRESS 0xd503233fU
#define CHECK_RETURN_ADDRESS 0xd50323bfU
#define CALL_TARGET 0xd503245fU /* bti c */

static uint32_t instruction_at(const uint8_t *code)
{
	uint32_t instruction = 0;
	memcpy(&instruction, code, sizeof instruction);
	return instruction;
}

static bool calls_kernel(const uint8_t *code, uint32_t number)
{
	return instruction_at(code) == SELECT_CALL(number) &&
	       instruction_at(code + 4) == SYSTEM_CALL;
}

static struct rule recognise(const uint8_t *code)
{
	if (calls_kernel(code + 1, 139) || calls_kernel(code, 139) || calls_kernel(code - 4, 139))
		return RULE_OF(RULE_SIGNAL_RETURN);
	/* The new thread runs a compare and a branch before its CFI says that it has no caller. */
	for (const uint8_t *start = code - 12; start <= code - 8; start += 4)
		if (calls_kernel(start, 220) || calls_kernel(start, 435))
			return RULE_OF(RULE_CLONE);
	return RULE_OF(RULE_NONE);
}

static struct rule recognise_frameless(const uint8_t *code)
{
	const uint32_t instruction = instruction_at(code);
	const bool pushes_record = (instruction & 0xffc07fffU) == 0xa9807bfdU; /* stp x29, x30 */
	if (pushes_record || instruction == RETURN || instruction == SIGN_RETURN_ADDRESS ||
	    instruction == CHECK_RETURN_ADDRESS || instruction == CALL_TARGET)
		return MACHINE_AARCH64.at_entry;
	return RULE_OF(RULE_NONE);
}

static bool call_before(const uint8_t *code, int64_t *distance)
{
	const uint32_t instruction = instruction_at(code - 4);
	*distance = (int64_t)((int32_t)(instruction << 6) / 16) - 4;
	return instruction >> 26 == 0x25; /* bl */
}

#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define ALL_FROM(n)                                                                                \
	EIGHT_FROM(n), EIGHT_FROM((n) + 8), EIGHT_FROM((n) + 16), EIGHT_FROM((n) + 24), (n) + 32

/* x0 to x30, sp, pc. */
const struct machine MACHINE_AARCH64 = {
	.elf_machine = EM_AARCH64,
	.pc = 32,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.result = 0,
	.sampled_bit = {ALL_FROM(0)},
	.signal_word = {ALL_FROM(39)},
	/* Pointer authentication signs in the bits above the 48 that a process gets by default. */
	.address_mask = UINT64_MAX >> 16,
	.at_entry = {.kind = RULE_FROM_SP},
	.in_init = {.kind = RULE_NONE}, /* They keep a frame pointer. */
	.recognise = recognise,
	.recognise_frameless = recognise_frameless,
	.call_before = call_before,
};
