/* What a recorder must sample for stacks to be unwound. */
#pragma once

#include <stdint.h>

/* For perf_event_attr.sample_regs_user: the general registers and the program counter. The stack
 * pointer's position is among the words that a sample then has. */
#if defined(__x86_64__)
#define UNWIND_REGISTER_MASK UINT64_C(0xff01ff)
#define UNWIND_SP_POSITION 7
#elif defined(__aarch64__)
#define UNWIND_REGISTER_MASK UINT64_C(0x1ffffffff)
#define UNWIND_SP_POSITION 31
#else
#define UNWIND_REGISTER_MASK UINT64_C(0)
#define UNWIND_SP_POSITION 0
#endif
#define UNWIND_PC_POSITION (UNWIND_SP_POSITION + 1)
