#include "core/model/sample.h"

#include "core/base/suffix_buffer.h"
#include "core/model/announce.h"
#include "core/model/chain.h"

struct recent_call {
	uint64_t word;
	uint32_t stack;
	uint32_t context; /* See context_of. */
};

/* A thread's last stack, outermost frame first. The next one mostly starts the same way. */
struct recent_stack {
	ARRAY(struct recent_call) calls;
	/* For a deep one: its chain as it came, and how many words at the end of that are the first
	 * calls. Those can be compared in bulk. */
	struct suffix_buffer chain;
	size_t outer_count;
	uint32_t root;
	uint64_t space_version;
	uint64_t model_version;
};

enum {
	RECENT_STACKS = 16,
	DEEP_CHAIN_WORDS = 64,
	FRAMES_THAT_STAY_CACHED = 4096,
	/* Any more frames of one stack are a recursion, and were among these. */
	MOST_PREFETCHED = 96,
};

struct sample_scratch {
	struct chain chain; /* Of the sample in hand. */
	struct recent_stack recent[RECENT_STACKS];
};

void sample_free_scratch(struct sample_scratch *scratch)
{
	if (!scratch)
		return;
	for (size_t index = 0; index < RECENT_STACKS; index++) {
		ARRAY_FREE(&scratch->recent[index].calls);
		suffix_buffer_deinit(&scratch->recent[index].chain);
	}
	chain_deinit(&scratch->chain);
	free(scratch);
}

static const struct region *use_region(const struct tasks *tasks, const struct space *space,
				       uint64_t address)
{
	struct region *region = space_find(space, address);
	if (region)
		tasks_note_use(tasks, region);
	return region;
}

static const struct region *region_of(const struct profile *profile, const struct process *process,
				      enum domain domain, uint64_t address)
{
	if (domain == DOMAIN_FOREIGN)
		return NULL;
	return use_region(&profile->tasks,
			  domain == DOMAIN_KERNEL ? &profile->tasks.kernel : &process->space,
			  address);
}

/* The region that the last address lay in, where the next one usually lies too. */
struct locality {
	uint64_t start;
	uint64_t size;  /* 0 if nothing is mapped there. */
	uint64_t shift; /* From an address to an offset in the object. */
	uint32_t object;
};

static struct locality find_locality(struct profile *profile, const struct process *process,
				     enum domain domain, uint64_t address)
{
	const struct region *region = region_of(profile, process, domain, address);
	if (!region)
		return (struct locality){.object = domain == DOMAIN_KERNEL &&
								   address != SAVED_FOLDED_ADDRESS
							   ? profile_kernel_object(profile)
							   : NO_OBJECT};
	const struct mapping *mapping = tasks_mapping(&profile->tasks, region->mapping);
	return (struct locality){region->start, region->end - region->start,
				 mapping->offset - mapping->start,
				 profile_object_in(profile, mapping, process->pid)};
}

/* Equal words are the same frame only in runs that are looked up the same way. */
static uint32_t context_of(const struct chain_run *run)
{
	return run->domain * ADDRESS_USE_COUNT + run->use;
}

/* A return address points past the call, which may be the next function's first byte. */
static uint64_t lookup_address(struct chain_run run, uint32_t index)
{
	return run.words[index] - (run.use == ADDRESS_CALL);
}

/* Asking for all the frames at once lets their cache misses overlap. */
static void prefetch_frames(struct profile *profile, const struct process *process,
			    struct chain_run run, struct locality *last)
{
	struct locality near = *last;
	for (uint32_t index = 0; index < MIN(run.count, MOST_PREFETCHED); index++) {
		const uint64_t address = lookup_address(run, index);
		if (address - near.start >= near.size)
			near = find_locality(profile, process, run.domain, address);
		small_map_prefetch(&profile->code.objects.items[near.object].fixed_frames[run.use],
				   (uint32_t)(address + near.shift));
	}
	*last = near;
}

static uint32_t find_frame(struct profile *profile, const struct process *process,
			   const struct chain_run *run, struct locality near, uint64_t address)
{
	if (!near.size && address == SAVED_FOLDED_ADDRESS) {
		profile->callers_folded = true;
		return MARK_FOLDED;
	}
	if (!near.size && address == UNSAMPLED_ADDRESS)
		return MARK_UNSAMPLED;
	bool added = false;
	const uint32_t frame =
		code_frame(&profile->code, near.object, address + near.shift, run->use, &added);
	if (added)
		announce_frame(profile, frame,
			       run->domain == DOMAIN_KERNEL ? KERNEL_PID : process->pid, address);
	return frame;
}

/* Hangs the run's frames from `stack`, notes them from `call` on, and returns the last. */
static uint32_t add_addresses(struct profile *profile, const struct process *process,
			      const struct chain_run *given, struct locality *last, uint32_t stack,
			      struct recent_call *call)
{
	const struct chain_run run = *given;
	const bool inlined = profile->options.inline_frames;
	const bool keeps_stacks = !profile->options.names_only;
	struct stacks *stacks = &profile->stacks;
	struct locality near = *last;
	for (uint32_t index = run.count; index--;) {
		const uint64_t address = lookup_address(run, index);
		if (address - near.start >= near.size)
			near = find_locality(profile, process, run.domain, address);
		uint32_t frame = code_known_frame(&profile->code.objects.items[near.object],
						  address + near.shift, run.use);
		if (!frame)
			frame = find_frame(profile, process, given, near, address);
		const bool repeats_unknown = frame == MARK_UNKNOWN && stack != STACK_ROOT &&
					     stacks_frame(stacks, stack) == MARK_UNKNOWN;
		if (keeps_stacks && !repeats_unknown)
			stack = inlined ? stacks_call(stacks, &profile->code, stack, frame, true)
					: stacks_child(stacks, stack, frame);
		*call++ = (struct recent_call){run.words[index], stack, context_of(&run)};
	}
	*last = near;
	return stack;
}

/* The same for a run of named frames. */
static uint32_t add_named_frames(struct profile *profile, const struct chain_run *run,
				 uint32_t stack, struct recent_call *call)
{
	for (uint32_t index = run->count; index--;) {
		uint32_t frame = code_known_named_frame(&profile->code, run->words[index]);
		if (!frame) {
			const struct named_frame named =
				chain_named_frame(&profile->scratch->chain, run, index);
			frame = code_add_named_frame(&profile->code, profile->binaries, &named);
		}
		if (!profile->options.names_only)
			stack = stacks_child(&profile->stacks, stack, frame);
		*call++ = (struct recent_call){run->words[index], stack, context_of(run)};
	}
	return stack;
}

static uint32_t root_of(struct profile *profile, enum stack_end end)
{
	if (profile->options.names_only)
		return stacks_child(&profile->stacks, STACK_ROOT, MARK_UNKNOWN);
	if (end != STACK_TRUNCATED && end != STACK_BROKEN)
		return STACK_ROOT;
	return stacks_child(&profile->stacks, STACK_ROOT,
			    end == STACK_TRUNCATED ? MARK_TRUNCATED : MARK_BROKEN);
}

static struct recent_stack *recent_stack_of(struct profile *profile, const struct process *process,
					    uint32_t thread, enum stack_end end)
{
	struct recent_stack *recent = &profile->scratch->recent[thread % RECENT_STACKS];
	const uint32_t root = root_of(profile, end);
	/* Each of the three only grows, so their sum changes with any. */
	const uint64_t model_version =
		profile->revision + profile->code.generation + profile->tasks.kernel.version;
	if (recent->root != root || recent->space_version != process->space.version ||
	    recent->model_version != model_version)
		recent->calls.count = recent->outer_count = 0;
	recent->root = root;
	recent->space_version = process->space.version;
	recent->model_version = model_version;
	return recent;
}

/* Takes from the runs the outer frames that the recent stack has too, and counts them. The last
 * run's last `known` words need no check. */
static size_t drop_shared(struct chain *chain, const struct recent_stack *recent, size_t known)
{
	const struct recent_call *calls = recent->calls.items;
	size_t depth = 0;
	if (known && context_of(ARRAY_LAST(&chain->runs)) == calls->context) {
		depth = MIN(known, ARRAY_LAST(&chain->runs)->count);
		ARRAY_LAST(&chain->runs)->count -= (uint32_t)depth;
	}
	for (; chain->runs.count; chain->runs.count--) {
		struct chain_run *run = ARRAY_LAST(&chain->runs);
		const uint32_t context = context_of(run);
		const uint64_t *word = run->words + run->count;
		const size_t end = MIN(depth + run->count, recent->calls.count);
		for (; depth < end && calls[depth].word == word[-1] &&
		       calls[depth].context == context;
		     depth++)
			word--;
		run->count = (uint32_t)(word - run->words);
		if (run->count)
			break;
	}
	return depth;
}

/* Splits the sample's chain, and leaves in `chain` only the frames that are not among the recent
 * stack's first. Returns how many are. */
static size_t split_new_frames(struct chain *chain, struct recent_stack *recent,
			       const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	const bool is_deep = sample->chain_length >= DEEP_CHAIN_WORDS;
	const size_t same =
		is_deep ? suffix_buffer_follow(&recent->chain, sample->chain, sample->chain_length)
			: 0;
	if (!is_deep && recent->chain.size)
		suffix_buffer_renew(&recent->chain, 0, 0);
	const size_t known = MIN(same, recent->outer_count);
	chain_split(chain, record, known);
	ARRAY_RESERVE(&recent->calls, chain->frame_count);
	const struct chain_run *outer =
		is_deep && chain->runs.count ? ARRAY_LAST(&chain->runs) : NULL;
	const bool ends_chain =
		outer && outer->words + outer->count == sample->chain + sample->chain_length;
	recent->outer_count = ends_chain ? outer->count : 0;
	return drop_shared(chain, recent, ends_chain ? known : 0);
}

static uint32_t intern_stack(struct profile *profile, const struct process *process,
			     struct recent_stack *recent, const struct record *record)
{
	struct chain *chain = &profile->scratch->chain;
	size_t depth = split_new_frames(chain, recent, record);
	uint32_t stack = depth ? recent->calls.items[depth - 1].stack : recent->root;
	struct locality last[DOMAIN_NAMED] = {0};
	if (profile->code.frames.count > FRAMES_THAT_STAY_CACHED)
		ARRAY_EACH(run, &chain->runs)
			if (run->domain != DOMAIN_NAMED)
				prefetch_frames(profile, process, *run, &last[run->domain]);
	for (size_t index = chain->runs.count; index--;) {
		const struct chain_run *run = &chain->runs.items[index];
		struct recent_call *calls = recent->calls.items + depth;
		stack = run->domain == DOMAIN_NAMED
				? add_named_frames(profile, run, stack, calls)
				: add_addresses(profile, process, run, &last[run->domain], stack,
						calls);
		depth += run->count;
	}
	recent->calls.count = depth;
	ARRAY_TRIM_IF_SPARSE(&recent->calls);
	return stack;
}

static uint32_t intern_data_page(struct profile *profile, uint32_t process,
				 const struct sample_record *sample)
{
	if (!sample->data_address || profile->options.names_only)
		return NO_ID;
	const struct region *region =
		use_region(&profile->tasks, &profile->tasks.processes.items[process].space,
			   sample->data_address);
	const struct data_page page = {
		.address =
			sample->data_address - sample->data_address % profile_page_bytes(profile),
		.page_bytes = sample->data_page_bytes,
		.mapping = region ? region->mapping : NO_ID,
		.process = process,
	};
	return intern_value(&profile->history.data_pages, &page, sizeof page);
}

struct entry sample_to_entry(struct profile *profile, const struct record *record)
{
	if (!profile->scratch)
		profile->scratch = NEW(struct sample_scratch);

	const uint32_t thread_number = tasks_thread(&profile->tasks, record->pid, record->tid);
	const struct thread *thread = &profile->tasks.threads.items[thread_number];
	const struct process *process = &profile->tasks.processes.items[thread->process];
	const struct region *region =
		region_of(profile, process, chain_sampled_domain(record), record->sample.ip);
	const enum stack_end end =
		record->sample.end < STACK_END_COUNT ? record->sample.end : STACK_UNJUDGED;
	const struct sample_context context = {
		.thread_name = thread->name,
		.code_page_bytes = record->sample.code_page_bytes,
		.facts = record->sample.facts,
		.thread = thread_number,
		.mapping = region ? region->mapping : NO_ID,
		.cpu = record->cpu,
		.event = (uint16_t)record->event,
		.end = (uint8_t)end,
		.exact_address = record->misc & PERF_RECORD_MISC_EXACT_IP,
	};
	return (struct entry){
		.time_ns = profile_time(profile, record->time_ns),
		.period = record->sample.period,
		.stack =
			intern_stack(profile, process,
				     recent_stack_of(profile, process, thread_number, end), record),
		.context = intern_value(&profile->history.contexts, &context, sizeof context),
		.data_page = intern_data_page(profile, thread->process, &record->sample),
	};
}
