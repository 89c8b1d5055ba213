#include "core/analyser/callchains.h"

#include "core/model/chain.h"

enum {
	SPARE_FRAMES = 64,
	/* perf_event_max_stack, unless the event or the administrator chose another. */
	DEFAULT_KERNEL_FRAME_LIMIT = 127,
};

static void forget_binary(void *context, struct binary *binary)
{
	struct callchains *callchains = context;
	unwinder_forget(callchains->unwinder, binary);
	call_sites_deinit(&callchains->precise.sites);
	callchains->precise.sites = (struct call_sites){0};
}

void callchains_init(struct callchains *callchains, struct source *source, struct profile *profile,
		     enum unwinder_kind kind)
{
	*callchains = (struct callchains){.source = source,
					  .profile = profile,
					  .unwinder = unwinder_new(kind),
					  .unwinds_again = kind == UNWINDER_LIBUNWIND};
	callchains->precise.unwinder = callchains->unwinder;
	profile->on_unload = forget_binary;
	profile->on_unload_context = callchains;
}

void callchains_deinit(struct callchains *callchains)
{
	callchains->profile->on_unload = NULL;
	unwinder_free(callchains->unwinder);
	precise_deinit(&callchains->precise);
	ARRAY_FREE(&callchains->chain);
	ARRAY_FREE(&callchains->rewound);
}

static bool locate(void *context, uint64_t address, struct unwind_code *code)
{
	const struct callchains *callchains = context;
	const struct region *region = space_find(callchains->space, address);
	if (!region)
		return false;
	const struct mapping *mapping = tasks_mapping(&callchains->profile->tasks, region->mapping);
	*code = (struct unwind_code){
		.start = region->start,
		.end = region->end,
		.offset = mapping->offset + (region->start - mapping->start),
		.binary = callchains->profile->code.objects.items[mapping->object].binary,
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

/* AArch64 takes the attribute and ignores it, and so do software events. */
static bool is_precise(const struct profile *profile, const struct record *record)
{
	const struct event_record *event = &profile->events.items[record->event].description;
	const struct role_traits *role = event_role(event->kind);
	return profile->run.architecture == ARCH_X86_64 && role->hardware &&
	       (event->attr.precise_ip ||
		(role->precise_unasked && record->misc & PERF_RECORD_MISC_EXACT_IP));
}

static bool has_stack_registers(const struct unwind_space *space,
				const struct sample_record *sample)
{
	const struct register_positions at =
		unwinder_positions(space->architecture, sample->register_mask);
	return at.pc >= 0 && at.sp >= 0 && sample->register_abi == PERF_SAMPLE_REGS_ABI_64;
}

/* `precise` says that the sampled address is in user space, and earlier than the stack copy. */
static void unwind(struct callchains *callchains, const struct unwind_space *space,
		   struct record *record, bool precise)
{
	struct sample_record *sample = &record->sample;
	const uint32_t kept = user_part_start(sample);
	/* A frame takes a word of the copy, or else is in a register or a signal's context. */
	const size_t most_frames = sample->stack_bytes / sizeof(uint64_t) + SPARE_FRAMES;
	ARRAY_RESERVE(&callchains->chain, (size_t)kept + 1 + most_frames);
	uint64_t *chain = callchains->chain.items;
	if (kept)
		memcpy(chain, sample->chain, kept * sizeof *chain);
	chain[kept] = (uint64_t)PERF_CONTEXT_USER;
	struct frames frames = {chain + kept + 1, 0, most_frames};
	if (precise && sample->end == STACK_UNJUDGED && has_stack_registers(space, sample)) {
		const uint64_t interrupted =
			kept + 1 < sample->chain_length ? sample->chain[kept + 1] : 0;
		precise_unwind(&callchains->precise, space, record, interrupted, &frames);
	} else {
		sample->end = unwinder_walk(callchains->unwinder, space, sample, frames.addresses,
					    frames.capacity, &frames.count);
		/* A saved sample has the registers that were found to go with its copy. */
		if (precise)
			precise_rewind(&callchains->precise, space, sample->ip, &frames);
	}
	sample->chain = chain;
	sample->chain_length = kept + (frames.count ? (uint32_t)frames.count + 1 : 0);
}

static bool locate_in_kernel(void *context, uint64_t address, struct unwind_code *code)
{
	const struct callchains *callchains = context;
	*code = (struct unwind_code){.end = UINT64_MAX,
				     .binary = binaries_kernel(callchains->profile->binaries)};
	return address >> 63;
}

/* For a chain that the kernel or the hardware made: corrects for skid around the sampled address.
 */
static void rewind_chain(struct callchains *callchains, const struct unwind_space *user,
			 struct record *record, enum call_graph call_graph)
{
	struct sample_record *sample = &record->sample;
	const struct unwind_space kernel = {user->architecture, locate_in_kernel, callchains,
					    UNKNOWN};
	const bool in_user = chain_sampled_domain(record) == DOMAIN_USER;
	const struct unwind_space *space = in_user ? user : &kernel;
	const uint32_t user_start = user_part_start(sample);
	const uint32_t first = in_user ? user_start + 1 : 1;
	const uint32_t end = in_user ? sample->chain_length : user_start;
	/* Where nothing has a name, no caller can be shown wrongly. */
	if (sample->end == STACK_UNJUDGED ||
	    (!in_user && !call_sites_function(space, sample->ip).size))
		return;
	if (first >= end) {
		sample->end = STACK_BROKEN;
		return;
	}
	const size_t length = sample->chain_length;
	ARRAY_RESERVE(&callchains->rewound, length + 1);
	uint64_t *chain = callchains->rewound.items;
	memcpy(chain, sample->chain, end * sizeof *chain);
	struct frames frames = {chain + first, end - first, end - first + 1};
	const bool by_pointers = in_user && call_graph != CALL_GRAPH_LBR;
	if (!(by_pointers ? precise_rewind_chain : precise_rewind)(&callchains->precise, space,
								   sample->ip, &frames))
		sample->end = STACK_BROKEN;
	memcpy(frames.addresses + frames.count, sample->chain + end,
	       (length - end) * sizeof *chain);
	sample->chain = chain;
	sample->chain_length = (uint32_t)(first + frames.count + length - end);
}

/* Lets the source copy less of the thread's stack. A coroutine's stack can be complete too, and lie
 * within a frame of its thread's, so only stacks that start in the C library count. */
static void report_stack_top(struct callchains *callchains, const struct unwind_space *space,
			     const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	const struct stack_top top = unwinder_last_top(callchains->unwinder);
	if (!callchains->source->note_stack_top || !top.address ||
	    (top.address == callchains->reported_top && record->tid == callchains->reported_tid) ||
	    sample->chain_length < 2 ||
	    !unwinder_reached_start(callchains->unwinder, space,
				    sample->chain[sample->chain_length - 2]))
		return;
	callchains->reported_top = top.address;
	callchains->reported_tid = record->tid;
	callchains->source->note_stack_top(callchains->source, record->tid, top);
}

/* For a chain that the kernel or the hardware made. */
static enum stack_end classify_end(struct callchains *callchains, const struct unwind_space *space,
				   const struct sample_record *sample,
				   const struct perf_event_attr *attr)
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
		if (!locate(callchains, sample->chain[index], &code))
			continue;
		if (binary_is_missing(code.binary))
			return STACK_UNJUDGED;
		return unwinder_reached_start(callchains->unwinder, space, sample->chain[index])
			       ? STACK_COMPLETE
			       : STACK_BROKEN;
	}
	return STACK_BROKEN;
}

void callchains_complete(struct callchains *callchains, struct record *record)
{
	struct profile *profile = callchains->profile;
	struct sample_record *sample = &record->sample;
	const bool has_copy = sample->registers && sample->stack_limit_bytes;
	if ((sample->end != STACK_UNJUDGED && !(has_copy && callchains->unwinds_again)) ||
	    record->event >= profile->events.count)
		return;
	const struct event_record *event = &profile->events.items[record->event].description;
	if (event->call_graph == CALL_GRAPH_NONE)
		return;
	const uint32_t thread = tasks_thread(&profile->tasks, record->pid, record->tid);
	callchains->space =
		&profile->tasks.processes.items[profile->tasks.threads.items[thread].process].space;
	const struct unwind_space space = {profile->run.architecture, locate, callchains,
					   callchains->space->version};
	const bool precise = is_precise(profile, record);
	const enum domain domain = chain_sampled_domain(record);
	const bool in_user = domain == DOMAIN_USER;
	const bool is_new = sample->end == STACK_UNJUDGED;
	/* What was in doubt when it was recorded stays so. */
	if (precise && sample->end == STACK_BROKEN)
		return;
	if (has_copy) {
		unwind(callchains, &space, record, precise && in_user);
		report_stack_top(callchains, &space, record);
		if (callchains->source->note_stack_use)
			callchains->source->note_stack_use(
				callchains->source, record->pid,
				unwinder_last_use_bytes(callchains->unwinder));
	} else {
		sample->end = classify_end(callchains, &space, sample, &event->attr);
	}
	const bool in_chain =
		in_user ? !has_copy
			: domain == DOMAIN_KERNEL && !event->attr.exclude_callchain_kernel;
	if (precise && is_new && in_chain)
		rewind_chain(callchains, &space, record, event->call_graph);
}
