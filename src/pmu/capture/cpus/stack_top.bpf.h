/* Finds, in the kernel, where the sampled thread's stack ends. */
#pragma once

#include "pmu/capture/cpus/maps.bpf.h"

enum {
	/* The kernel maps nothing this close below the first thread's stack. */
	MAIN_STACK_GAP_BYTES = 128 << 20,
	/* Looking up a mapping costs more than copying this much too much. */
	NEAR_BYTES = 32 << 10,
	/* A larger mapping is taken for a heap, in which the stack's top is not known. */
	OWN_MAPPING_BYTES = 2 << 20,
	LEAST_GOROUTINE_BYTES = 2048,
};

struct address_bounds {
	uint64_t start;
	uint64_t end;
};

static long take_bounds(const struct task_struct *task, const struct vm_area_struct *mapping,
			struct address_bounds *bounds)
{
	(void)task;
	*bounds = (struct address_bounds){mapping->vm_start, mapping->vm_end};
	return 0;
}

/* Each of these gives the bytes from `sp` to the top of its stack, or UINT64_MAX. */

/* As ptop last found it by unwinding. The thread may have had an exec since, or be another. */
static __always_inline uint64_t below_known_top(const struct filter_settings *settings,
						const struct task_struct *task, uint64_t sp)
{
	const struct filter_top *top = &settings->tops[(uint32_t)task->pid % FILTER_TOP_SLOTS];
	const uint64_t address = top->address;
	uint64_t word = 0;
	return top->tid == task->pid && address - sp < FILTER_STACK_LIMIT_BYTES &&
			       !bpf_probe_read_user(&word, sizeof word,
						    (const void *)(address - sizeof word)) &&
			       word == top->last_word
		       ? address - sp
		       : UINT64_MAX;
}

/* Go keeps a register pointing at the bounds of the running stack, whose size is a power of two. */
static __always_inline uint64_t below_goroutine_top(uint64_t goroutine, uint64_t sp)
{
	struct address_bounds stack = {0};
	bpf_probe_read_user(&stack, sizeof stack, (const void *)goroutine);
	const uint64_t size = stack.end - stack.start;
	return sp - stack.start < size && !(size & (size - 1)) && size >= LEAST_GOROUTINE_BYTES &&
			       !(stack.start % LEAST_GOROUTINE_BYTES)
		       ? stack.end - sp
		       : UINT64_MAX;
}

/* How much of the stack lies above `sp`. Lowers *limit_bytes where that can only be guessed. */
static __always_inline uint64_t used_bytes(const struct filter_settings *settings,
					   struct task_struct *task, uint64_t sp,
					   uint64_t goroutine, uint32_t *limit_bytes)
{
	const uint64_t below_main = task->mm->start_stack - sp;
	if (below_main < MAIN_STACK_GAP_BYTES)
		return below_main;
	/* glibc keeps the word that is cleared at a thread's exit above its stack, beyond its
	 * thread-local data. */
	uint64_t descriptor = 0;
	bpf_probe_read_kernel(&descriptor, sizeof descriptor, &task->clear_child_tid);
	const uint64_t below_descriptor = descriptor - sp;
	const uint64_t below_top = below_known_top(settings, task, sp);
	if (below_top < below_descriptor)
		return below_top;
	if (below_descriptor < NEAR_BYTES)
		return below_descriptor;
	/* The look-up fails while another thread changes the mappings. */
	struct address_bounds mapping = {sp, sp + MAIN_STACK_GAP_BYTES};
	bpf_find_vma(task, sp, take_bounds, &mapping, 0);
	/* A first thread's descriptor is on the heap, unless another thread has forked. */
	if (below_descriptor < mapping.end - sp &&
	    (task->pid != task->tgid || below_descriptor < FILTER_STACK_LIMIT_BYTES))
		return below_descriptor;
	const bool is_heap = mapping.end - mapping.start > OWN_MAPPING_BYTES;
	const uint64_t below_goroutine = is_heap ? below_goroutine_top(goroutine, sp) : UINT64_MAX;
	if (below_goroutine != UINT64_MAX)
		return below_goroutine;
	const uint32_t pid = (uint32_t)task->tgid;
	const uint64_t reach = settings->reach[pid % FILTER_REACH_SLOTS];
	if (is_heap && reach >> 32 == pid && (uint32_t)reach < *limit_bytes)
		*limit_bytes = (uint32_t)reach;
	return mapping.end - sp;
}
