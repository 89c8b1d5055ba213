#include <elf.h>
#include <string.h>

#include "core/unwind/machine.h"

#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)

/* mov $15, %rax; syscall */
#define SIGNAL_RETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"

/* Where makecontext has its function return to: mov %rbx, %rsp; mov (%rsp), %rdi; test */
#define COROUTINE_END "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"
#define LANDING_PAD "\xf3\x0f\x1e\xfa" /* endbr64 */

static struct rule recognise(const uint8_t *code)
{
	if (STARTS_WITH(code + 1, COROUTINE_END) ||
	    STARTS_WITH(code + 1, LANDING_PAD COROUTINE_END))
		return RULE_OF(RULE_COROUTINE_END);
	if (STARTS_WITH(code + 1, SIGNAL_RETURN) || STARTS_WITH(code, SIGNAL_RETURN) ||
	    STARTS_WITH(code - 7, SIGNAL_RETURN))
		return RULE_OF(RULE_SIGNAL_RETURN);
	/* glibc leaves "syscall; test %rax, %rax; jl; je; ret" in clone without CFI. */
	for (const uint8_t *start = code - 9; start <= code; start++)
		if (STARTS_WITH(start, "\x0f\x05\x48\x85\xc0\x7c") &&
		    STARTS_WITH(start + 7, "\x74\x01\xc3"))
			return RULE_OF(RULE_CLONE);
	return RULE_OF(RULE_NONE);
}

static struct rule recognise_frameless(const uint8_t *code)
{
	const bool entering = STARTS_WITH(code, LANDING_PAD) ||
			      STARTS_WITH(code, "\x55\x48\x89\xe5"); /* push %rbp; mov */
	if (entering || *code == 0xc3)                               /* ret */
		return MACHINE_X86_64.at_entry;
	if (STARTS_WITH(code - 1, "\x55\x48\x89\xe5"))
		return RULE_FRAME_RECORD(RULE_FROM_SP);
	return RULE_OF(RULE_NONE);
}

static bool call_before(const uint8_t *code, int64_t *distance)
{
	int32_t operand = 0;
	memcpy(&operand, code - sizeof operand, sizeof operand);
	*distance = operand;
	return code[-5] == 0xe8;
}

/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip. */
const struct machine MACHINE_X86_64 = {
	.elf_machine = EM_X86_64,
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.link = NO_REGISTER,
	.result = 0,
	.sampled_bit = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8},
	.signal_word = {18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12, 21},
	.address_mask = UINT64_MAX,
	.at_entry = {.kind = RULE_FROM_SP, .cfa_offset = 8, .return_offset = -8},
	.in_init = {.kind = RULE_FROM_SP, .cfa_offset = 16, .return_offset = -8},
	.recognise = recognise,
	.recognise_frameless = recognise_frameless,
	.call_before = call_before,
};
