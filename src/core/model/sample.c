#include "core/model/sample.h"

#include "core/model/save.h"

enum domain {
	DOMAIN_USER,
	DOMAIN_KERNEL,
	DOMAIN_FOREIGN
};

struct place {
	uint64_t address; /* The one to look up. */
	enum domain domain;
	uint32_t stack;
};

/* A thread's last stack, outermost frame first. The next one mostly starts the same way. */
struct recent_stack {
	ARRAY(struct place) places;
	uint32_t root;
	uint64_t space_version;
	uint64_t model_version;
};

enum {
	RECENT_STACKS = 16,
	FRAMES_THAT_STAY_CACHED = 4096,
};

struct sample_scratch {
	ARRAY(struct place) places; /* Of the sample in hand, leaf first. */
	struct recent_stack recent[RECENT_STACKS];
	struct map announced; /* From a place to the function that was announced there. */
};

void sample_free_scratch(struct sample_scratch *scratch)
{
	if (!scratch)
		return;
	for (size_t index = 0; index < RECENT_STACKS; index++)
		ARRAY_FREE(&scratch->recent[index].places);
	ARRAY_FREE(&scratch->places);
	map_deinit(&scratch->announced);
	free(scratch);
}

static enum domain domain_of_sample(const struct record *record)
{
	switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return DOMAIN_USER;
	case PERF_RECORD_MISC_KERNEL:
		return DOMAIN_KERNEL;
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return record->sample.ip >> 63 ? DOMAIN_KERNEL : DOMAIN_USER;
	default:
		return DOMAIN_FOREIGN;
	}
}

static void gather_places(struct sample_scratch *scratch, const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	const enum domain sampled = domain_of_sample(record);
	ARRAY_RESERVE(&scratch->places, sample->chain_length + (size_t)1);
	struct place *places = scratch->places.items;
	size_t count = 0;
	places[count++] = (struct place){.address = sample->ip, .domain = sampled};
	enum domain domain = sampled;
	bool exact = true;
	bool first = true;
	for (uint32_t index = 0; index < sample->chain_length; index++) {
		const uint64_t address = sample->chain[index];
		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			domain = address == (uint64_t)PERF_CONTEXT_USER     ? DOMAIN_USER
				 : address == (uint64_t)PERF_CONTEXT_KERNEL ? DOMAIN_KERNEL
									    : DOMAIN_FOREIGN;
			exact = true;
			continue;
		}
		/* The chain starts where the interrupt came. A precise sample knows better, and may
		 * be from before the thread entered the kernel. */
		if (first && sampled == DOMAIN_USER && domain == DOMAIN_KERNEL)
			continue;
		const bool is_leaf = first && domain == sampled;
		/* A return address points past the call, which may be the next function's first
		 * byte. */
		if (!is_leaf && address)
			places[count++] =
				(struct place){.address = address - !exact, .domain = domain};
		first = exact = false;
	}
	scratch->places.count = count;
}

void sample_announce_name(struct profile *profile, uint32_t frame_number, int32_t pid,
			  uint64_t address)
{
	const struct frame *frame = &profile->code.frames.items[frame_number];
	const struct function *function = &profile->code.functions.items[frame->function];
	if (!profile->on_symbol || !function->size)
		return;
	uint64_t *announced = map_at(&profile->scratch->announced,
				     hash_number(function->start) + function->object);
	if (*announced == frame->function)
		return;
	*announced = frame->function;
	struct record record =
		record_of(RECORD_SYMBOL, profile->run.start_ns + profile->duration_ns);
	record.pid = record.tid = pid;
	record.symbol = (struct symbol_record){
		.start = address - (frame->offset - function->start),
		.size = function->size,
		.name = function->symbol ? function->symbol : "",
		.named = function->symbol != NULL,
	};
	profile->on_symbol(profile->on_symbol_context, &record);
}

static const struct region *region_of(const struct profile *profile, const struct process *process,
				      const struct place *place)
{
	if (place->domain == DOMAIN_FOREIGN)
		return NULL;
	return space_find(place->domain == DOMAIN_KERNEL ? &profile->tasks.kernel : &process->space,
			  place->address);
}

/* `region` carries the last one found, where the next frame usually lies too. */
static uint32_t frame_of(struct profile *profile, const struct process *process,
			 const struct place *place, const struct region **region)
{
	if (!*region || place->address < (*region)->start || place->address >= (*region)->end)
		*region = region_of(profile, process, place);
	const size_t known_frames = profile->code.frames.count;
	uint32_t frame = MARK_UNKNOWN;
	if (*region) {
		const struct mapping *mapping = tasks_mapping(&profile->tasks, (*region)->mapping);
		frame = code_frame(&profile->code,
				   profile_object_in(profile, mapping, process->pid),
				   place->address - mapping->start + mapping->offset);
	} else if (place->address == SAVED_FOLDED_ADDRESS) {
		frame = MARK_FOLDED;
		profile->callers_folded = true;
	} else if (place->domain == DOMAIN_KERNEL) {
		frame = code_frame(&profile->code, profile_kernel_object(profile), place->address);
	}
	if (frame >= known_frames)
		sample_announce_name(profile, frame,
				     place->domain == DOMAIN_KERNEL ? KERNEL_PID : process->pid,
				     place->address);
	return frame;
}

/* Live, the caches are cold. Asking for all the frames at once lets their misses overlap. */
static void prefetch_frames(const struct profile *profile, const struct process *process,
			    const struct place *places, size_t count)
{
	const struct region *region = NULL;
	const struct map *frames = NULL;
	uint64_t shift = 0;
	for (const struct place *place = places; place < places + count; place++) {
		if (!region || place->address < region->start || place->address >= region->end) {
			region = region_of(profile, process, place);
			if (!region)
				continue;
			const struct mapping *mapping =
				tasks_mapping(&profile->tasks, region->mapping);
			frames = &profile->code.objects.items[mapping->object].frames;
			shift = mapping->offset - mapping->start;
		}
		map_prefetch(frames, place->address + shift);
	}
}

static uint32_t root_of(struct profile *profile, enum stack_end end)
{
	if (end != STACK_TRUNCATED && end != STACK_BROKEN)
		return STACK_ROOT;
	return stacks_child(&profile->stacks, STACK_ROOT,
			    end == STACK_TRUNCATED ? MARK_TRUNCATED : MARK_BROKEN);
}

static uint32_t intern_stack(struct profile *profile, const struct process *process,
			     uint32_t thread, enum stack_end end)
{
	const size_t count = profile->scratch->places.count;
	const struct place *places = profile->scratch->places.items;
	struct recent_stack *recent = &profile->scratch->recent[thread % RECENT_STACKS];
	const uint32_t root = root_of(profile, end);
	/* Each of the three only grows, so their sum changes with any. */
	const uint64_t model_version =
		profile->revision + profile->code.generation + profile->tasks.kernel.version;
	if (recent->root != root || recent->space_version != process->space.version ||
	    recent->model_version != model_version)
		recent->places.count = 0;
	recent->root = root;
	recent->space_version = process->space.version;
	recent->model_version = model_version;

	ARRAY_RESERVE(&recent->places, count);
	struct place *path = recent->places.items;
	size_t depth = 0;
	while (depth < MIN(count, recent->places.count) &&
	       path[depth].address == places[count - 1 - depth].address &&
	       path[depth].domain == places[count - 1 - depth].domain)
		depth++;
	if (profile->code.frames.count > FRAMES_THAT_STAY_CACHED)
		prefetch_frames(profile, process, places, count - depth);
	uint32_t stack = depth ? path[depth - 1].stack : root;
	const struct region *region = NULL;
	for (; depth < count; depth++) {
		path[depth] = places[count - 1 - depth];
		if (depth && path[depth].domain != path[depth - 1].domain)
			region = NULL;
		const uint32_t frame = frame_of(profile, process, &path[depth], &region);
		const bool repeats_unknown = frame == MARK_UNKNOWN && depth &&
					     stacks_frame(&profile->stacks, stack) == MARK_UNKNOWN;
		if (!repeats_unknown)
			stack = stacks_call(&profile->stacks, &profile->code, stack, frame,
					    profile->options.inline_frames);
		path[depth].stack = stack;
	}
	recent->places.count = count;
	return stack;
}

static uint32_t intern_data_page(struct profile *profile, uint32_t process,
				 const struct sample_record *sample)
{
	if (!sample->data_address)
		return NO_ID;
	const struct region *region =
		space_find(&profile->tasks.processes.items[process].space, sample->data_address);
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
	gather_places(profile->scratch, record);
	const uint32_t thread_number = tasks_thread(&profile->tasks, record->pid, record->tid);
	const struct thread *thread = &profile->tasks.threads.items[thread_number];
	const struct process *process = &profile->tasks.processes.items[thread->process];
	const struct region *region =
		region_of(profile, process, &profile->scratch->places.items[0]);
	const enum stack_end end =
		record->sample.end < STACK_END_COUNT ? record->sample.end : STACK_UNJUDGED;
	const struct setting setting = {
		.thread_name = thread->name,
		.code_page_bytes = record->sample.code_page_bytes,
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
		.stack = intern_stack(profile, process, thread_number, end),
		.setting = intern_value(&profile->history.settings, &setting, sizeof setting),
		.data_page = intern_data_page(profile, thread->process, &record->sample),
	};
}
