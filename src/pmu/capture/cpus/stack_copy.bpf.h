/* Writes to the CPU's ring what has changed of a stack. stack_copy.c is the other end. */
#pragma once

#include "pmu/capture/cpus/stack_top.bpf.h"

enum {
	BLOCK_WORDS = 32,
	BLOCK_BYTES = BLOCK_WORDS * sizeof(uint64_t),
};

/* What changes from page to page lies in the map, so that the verifier sees one state. */
struct copy_job {
	void *context;
	struct stack_scratch *scratch;
};

struct compare_job {
	struct stack_scratch *scratch;
	const struct kept_page *kept;
};

static long compare_block(uint32_t turn, const struct compare_job *job)
{
	(void)turn;
	const uint64_t start = (job->scratch->new_bytes - 1) & (PAGE_BYTES - BLOCK_BYTES);
	const uint64_t *now = job->scratch->words + start / sizeof *now;
	const uint64_t *before = job->kept->words + start / sizeof *now;
	uint64_t differences = 0;
#pragma unroll
	for (uint32_t word = 0; word < BLOCK_WORDS; word++) {
		differences |= now[word] ^ before[word];
		/* Otherwise clang loads all the words first, and has no registers for them. */
		asm volatile("" : "+r"(differences));
	}
	if (!differences)
		job->scratch->new_bytes = start;
	return differences || !start;
}

/* Compares the page in hand with the last copy's, if those above it were the same, and keeps it. */
static __always_inline void keep_page(struct stack_scratch *scratch, uint64_t end)
{
	const uint32_t depth = scratch->depth;
	struct kept_page *kept =
		depth < scratch->most_pages ? lookup(&kept_map, scratch->first_key + depth) : NULL;
	if (!kept)
		return;
	scratch->depth++;
	if (depth < scratch->known_pages && kept->end == end && kept->size == scratch->piece.size) {
		struct compare_job job = {scratch, kept};
		if (kept->size)
			bpf_loop(PAGE_BYTES / BLOCK_BYTES, compare_block, &job, 0);
		else
			scratch->new_bytes = 0;
	}
	uint64_t new_bytes = scratch->new_bytes;
	asm volatile("" : "+r"(new_bytes));
	if (!new_bytes || new_bytes > PAGE_BYTES)
		return;
	scratch->known_pages = 0;
	kept->end = end;
	kept->size = scratch->piece.size;
	bpf_probe_read_kernel(kept->words, (uint32_t)new_bytes, scratch->words);
}

static long copy_page(uint32_t turn, const struct copy_job *job)
{
	(void)turn;
	struct stack_scratch *scratch = job->scratch;
	struct filter_piece *piece = &scratch->piece;
	const uint64_t end = scratch->sp + piece->offset;
	const uint64_t in_page = (end - 1) % PAGE_BYTES + 1;
	const bool last = piece->offset <= in_page;
	uint64_t size = last ? piece->offset : in_page;
	/* Whole blocks are easier to compare. What is too much lies in the same page. */
	uint64_t read_bytes = last ? size : (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
	/* Otherwise clang checks copies of them, which tells the verifier nothing. */
	asm volatile("" : "+r"(size), "+r"(read_bytes));
	if (size > PAGE_BYTES || read_bytes > PAGE_BYTES)
		return 1;
	const bool present = !bpf_probe_read_user(scratch->words, (uint32_t)read_bytes,
						  (const void *)(end - size));
	piece->offset -= (uint32_t)size;
	piece->size = present ? (uint32_t)size : 0;
	/* The top was only a guess, and lies beyond the mapping. */
	if (!present && piece->offset + size == piece->stack_bytes) {
		piece->stack_bytes = piece->offset;
	} else if (!last) {
		scratch->new_bytes = read_bytes;
		keep_page(scratch, end);
		const uint64_t new_bytes = scratch->new_bytes;
		if (new_bytes < size) {
			piece->kept_bytes += (uint32_t)(size - new_bytes);
			piece->size = (uint32_t)new_bytes;
		}
	}
	uint64_t sent_bytes = piece->size;
	asm volatile("" : "+r"(sent_bytes));
	if ((!sent_bytes && !last) || sent_bytes > PAGE_BYTES)
		return 0;
	if (bpf_perf_event_output(job->context, &piece_events, BPF_F_CURRENT_CPU, piece,
				  sizeof *piece + sent_bytes)) {
		scratch->depth = 0;
		return 1;
	}
	piece->first = 0;
	return last;
}

static __always_inline void copy_stack(struct saved_registers *sampled,
				       const struct filter_settings *settings,
				       struct task_struct *task, struct stack_scratch *scratch)
{
	/* A precise sample has registers of its own, which the kernel reports if they are user
	 * space's. */
	const struct saved_registers *at_entry = (const void *)bpf_task_pt_regs(task);
	uint64_t sampled_sp = sampled->words[REGISTER_SP];
	asm volatile("" : "+r"(sampled_sp));
	const uint64_t sp =
		sampled->words[REGISTER_PC] >> 63 ? at_entry->words[REGISTER_SP] : sampled_sp;
	/* An exec sets the start of the code last, and until then the registers are the old ones.
	 */
	uint32_t limit_bytes = task->mm && task->mm->start_code ? settings->stack_limit_bytes : 0;
	const uint64_t used =
		limit_bytes ? used_bytes(settings, task, sp, at_entry->words[REGISTER_GOROUTINE],
					 &limit_bytes)
			    : 0;
	const uint32_t bytes = used < limit_bytes ? (uint32_t)used : limit_bytes;
	scratch->sp = sp;
	scratch->known_pages = scratch->depth;
	scratch->depth = 0;
	scratch->most_pages = settings->kept_pages_per_cpu;
	scratch->first_key = bpf_get_smp_processor_id() * settings->kept_pages_per_cpu;
	scratch->piece = (struct filter_piece){.first = true,
					       .number = scratch->piece.number + 1,
					       .sp_low = (uint32_t)sp,
					       .limit_bytes = limit_bytes,
					       .stack_bytes = bytes,
					       .offset = bytes};
	struct copy_job job = {sampled, scratch};
	bpf_loop(FILTER_STACK_LIMIT_BYTES / PAGE_BYTES + 1, copy_page, &job, 0);
}
