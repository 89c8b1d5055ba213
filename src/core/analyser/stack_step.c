#include "core/analyser/stack_step.h"

enum {
	/* As many as a perf.data record has room for, beside the kernel's. */
	MOST_USER_FRAMES = 7800,
	/* perf_event_max_stack, unless the event or the administrator chose another. */
	DEFAULT_KERNEL_FRAME_LIMIT = 127,
	/* How many calls a thread may make between a precise sample and its interrupt. */
	MOST_SKID_FRAMES = 4,
};

void stack_step_init(struct stack_step *step, struct source *source, struct profile *profile,
		     enum unwinder_kind kind)
{
	*step = (struct stack_step){.source = source,
				    .profile = profile,
				    .unwinder = unwinder_new(kind),
				    .second_opinion = kind == UNWINDER_LIBUNWIND};
}

void stack_step_deinit(struct stack_step *step)
{
	unwinder_free(step->unwinder);
	ARRAY_FREE(&step->chain);
}

static bool locate(void *context, uint64_t address, struct unwind_code *code)
{
	const struct stack_step *step = context;
	const struct region *region = space_find(step->space, address);
	if (!region)
		return false;
	const struct mapping *mapping = tasks_mapping(&step->profile->tasks, region->mapping);
	*code = (struct unwind_code){
		.start = region->start,
		.end = region->end,
		.offset = mapping->offset + (region->start - mapping->start),
		.binary = step->profile->code.objects.items[mapping->object].binary,
	};
	return code->binary != NULL;
}

static uint32_t user_part_start(const struct sample_record *sample)
{
	uint32_t index = 0;
	while (index < sample->chain_length && sample->chain[index] != (uint64_t)PERF_CONTEXT_USER)
		index++;
	return index;
}

/* PEBS and IBS put the precise address among the registers, but the stack pointer is usually that
 * of the interrupt, a little later. The kernel's chain has the address that goes with it. Where the
 * stack is whole from there, the sample keeps that address, so a saved copy unwinds alike. */
static bool walk_from_interrupt(struct stack_step *step, const struct unwind_space *space,
				struct sample_record *sample, uint64_t *frames, size_t *count)
{
	const uint32_t first = user_part_start(sample) + 1;
	if (sample->end != STACK_UNJUDGED || first >= sample->chain_length)
		return false;
	const int position = unwinder_pc_position(space->architecture, sample->register_mask);
	if (position < 0 || sample->registers[position] == sample->chain[first])
		return false;
	struct sample_record later = *sample;
	memcpy(step->registers, sample->registers,
	       (size_t)__builtin_popcountll(sample->register_mask) * sizeof *step->registers);
	step->registers[position] = sample->chain[first];
	later.registers = step->registers;
	later.end = unwinder_walk(step->unwinder, space, &later, frames, MOST_USER_FRAMES, count);
	if (later.end != STACK_BROKEN)
		*sample = later;
	return later.end != STACK_BROKEN;
}

/* How many of the first frames were called by the sampled function after the sample. */
static size_t frames_after_sample(struct stack_step *step, uint64_t ip, const uint64_t *frames,
				  size_t count)
{
	struct unwind_code code;
	struct symbol symbol;
	if (!count || frames[0] == ip || !locate(step, ip, &code) ||
	    !binary_symbol(code.binary, ip - code.start + code.offset, &symbol))
		return 0;
	const uint64_t start = code.start + symbol.start - code.offset;
	for (size_t index = 0; index < MIN(count, MOST_SKID_FRAMES + 1); index++)
		if (frames[index] - (index > 0) - start < symbol.size)
			return index;
	return 0;
}

static void unwind(struct stack_step *step, const struct unwind_space *space,
		   struct sample_record *sample)
{
	const uint32_t kept = user_part_start(sample);
	ARRAY_RESERVE(&step->chain, (size_t)kept + 1 + MOST_USER_FRAMES);
	uint64_t *chain = step->chain.items;
	if (kept)
		memcpy(chain, sample->chain, kept * sizeof *chain);
	chain[kept] = (uint64_t)PERF_CONTEXT_USER;
	size_t count = 0;
	uint64_t *frames = chain + kept + 1;
	if (!walk_from_interrupt(step, space, sample, frames, &count))
		sample->end = unwinder_walk(step->unwinder, space, sample, frames, MOST_USER_FRAMES,
					    &count);
	const size_t later = frames_after_sample(step, sample->ip, frames, count);
	if (later)
		memmove(frames, frames + later, (count -= later) * sizeof *frames);
	sample->chain = chain;
	sample->chain_length = kept + (count ? (uint32_t)count + 1 : 0);
}

/* A coroutine's stack can be complete too, and lie within a frame of its thread's. So only a stack
 * that the C library began tells where the thread's ends. */
static void tell_top(struct stack_step *step, const struct unwind_space *space,
		     const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	const struct stack_top top = unwinder_last_top(step->unwinder);
	if (!step->source->note_stack_top || !top.address ||
	    (top.address == step->told_top && record->tid == step->told_tid) ||
	    sample->chain_length < 2 ||
	    !unwinder_reached_start(step->unwinder, space, sample->chain[sample->chain_length - 2]))
		return;
	step->told_top = top.address;
	step->told_tid = record->tid;
	step->source->note_stack_top(step->source, record->tid, top);
}

/* For a chain that the kernel or the hardware made. */
static enum stack_end judge(struct stack_step *step, const struct unwind_space *space,
			    const struct sample_record *sample, const struct perf_event_attr *attr)
{
	uint32_t frames = 0;
	for (uint32_t index = 0; index < sample->chain_length; index++)
		frames += sample->chain[index] < (uint64_t)PERF_CONTEXT_MAX;
	if (frames ==
	    (attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_KERNEL_FRAME_LIMIT))
		return STACK_TRUNCATED;
	const uint32_t user = user_part_start(sample);
	/* A kernel thread has no user frames. */
	if (user == sample->chain_length)
		return frames && sample->chain[0] == (uint64_t)PERF_CONTEXT_KERNEL ? STACK_COMPLETE
										   : STACK_UNJUDGED;
	/* Past the first frame the kernel may have followed a pointer that was none. */
	for (uint32_t index = sample->chain_length - 1; index > user; index--) {
		struct unwind_code code;
		if (!locate(step, sample->chain[index], &code))
			continue;
		if (binary_kind(code.binary) == BINARY_FILE && !binary_elf(code.binary))
			return STACK_UNJUDGED;
		return unwinder_reached_start(step->unwinder, space, sample->chain[index])
			       ? STACK_COMPLETE
			       : STACK_BROKEN;
	}
	return STACK_BROKEN;
}

void stack_step_run(struct stack_step *step, struct record *record)
{
	struct profile *profile = step->profile;
	struct sample_record *sample = &record->sample;
	const bool has_copy = sample->registers && sample->stack_limit_bytes;
	if ((sample->end != STACK_UNJUDGED && !(has_copy && step->second_opinion)) ||
	    record->event >= profile->events.count)
		return;
	const struct event_record *event = &profile->events.items[record->event].description;
	if (event->call_graph == CALL_GRAPH_NONE)
		return;
	const uint32_t thread = tasks_thread(&profile->tasks, record->pid, record->tid);
	step->space =
		&profile->tasks.processes.items[profile->tasks.threads.items[thread].process].space;
	const struct unwind_space space = {profile->run.architecture, locate, step,
					   step->space->version};
	if (has_copy) {
		unwind(step, &space, sample);
		tell_top(step, &space, record);
	} else {
		sample->end = judge(step, &space, sample, &event->attr);
	}
}
