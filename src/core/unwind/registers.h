/* What a recorder must sample for stacks to be unwound. */
#pragma once

#include <stdint.h>

/* For perf_event_attr.sample_regs_user: the general registers and the program counter. */
#if defined(__x86_64__)
#define UNWIND_REGISTER_MASK UINT64_C(0xff01ff)
#elif defined(__aarch64__)
#define UNWIND_REGISTER_MASK UINT64_C(0x1ffffffff)
#else
#define UNWIND_REGISTER_MASK UINT64_C(0)
#endif
