/* For the BPF programs: the members of the kernel's structs that they read. libbpf finds the real
 * offsets in the running kernel's BTF. */
#pragma once

#include <stdint.h>

#define RELOCATED __attribute__((preserve_access_index))

struct mm_struct {
	unsigned long start_code;
	unsigned long start_stack;
} RELOCATED;

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
} RELOCATED;

struct sched_entity {
	uint64_t sum_exec_runtime;
	uint64_t prev_sum_exec_runtime;
} RELOCATED;

struct task_struct {
	struct sched_entity se;
	int exit_state;
	int pid;
	int tgid;
	struct mm_struct *mm;
	unsigned long min_flt;
	unsigned long maj_flt;
	int *clear_child_tid;
} RELOCATED;

enum {
	TASK_RUNNING = 0,
	TASK_DEAD = 0x80,
};

/* Positions in the kernel's saved registers, which are part of its ABI. */
enum {
#ifdef FOR_AARCH64
	REGISTER_GOROUTINE = 28,
	REGISTER_SP = 31,
	REGISTER_PC = 32,
#else
	REGISTER_GOROUTINE = 1, /* r14 */
	REGISTER_PC = 16,
	REGISTER_SP = 19,
#endif
};

/* Other CPUs see earlier stores first. x86 keeps that order by itself. */
#ifdef FOR_AARCH64
#define STORE_LAST(place, value) __sync_lock_test_and_set(place, value)
#else
#define STORE_LAST(place, value)                                                                   \
	({                                                                                         \
		asm volatile("" ::: "memory");                                                     \
		*(place) = (value);                                                                \
	})
#endif

struct saved_registers {
	uint64_t words[33];
};
