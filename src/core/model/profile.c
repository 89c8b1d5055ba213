#include "core/model/profile.h"

#include "core/model/budget/compact.h"
#include "core/model/sample.h"

static void add_wait(void *context, const struct entry *stretch)
{
	profile_add_entry(context, stretch);
}

struct profile *profile_new(const struct profile_options *options)
{
	struct profile *profile = NEW(struct profile);
	profile->options = *options;
	profile->options.memory_budget_bytes = profile_budget_bytes(options);
	profile->run = (struct run_record){.start_ns = UNKNOWN,
					   .target = "",
					   .host = "",
					   .kernel_release = "",
					   .capture = "",
					   .capture_reason = ""};
	if (!options->binaries.jit_map_bytes)
		profile->options.binaries.jit_map_bytes = profile->options.memory_budget_bytes;
	profile->binaries = binaries_new(&profile->options.binaries);
	profile->tasks.texts = &profile->names;
	code_init(&profile->code, &profile->names);
	stacks_init(&profile->stacks);
	const uint64_t budget_bytes = profile->options.memory_budget_bytes;
	struct digest *digest = &profile->digest;
	*digest = (struct digest){&profile->options.digest, .step_ns = DIGEST_SHORTEST_STEP_NS};
	profile->ledger = (struct ledger){digest, budget_bytes, .join_ns = LEDGER_FIRST_JOIN_NS};
	profile->schedule = (struct schedule){digest, budget_bytes, add_wait, .context = profile};
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	ARRAY_EACH(event, &profile->events)
		free(event->fallbacks);
	ARRAY_FREE(&profile->events);
	ARRAY_FREE(&profile->notices);
	sample_free_scratch(profile->scratch);
	history_deinit(&profile->history);
	digest_deinit(&profile->digest);
	ledger_deinit(&profile->ledger);
	schedule_deinit(&profile->schedule);
	backings_deinit(&profile->backings);
	tasks_deinit(&profile->tasks);
	stacks_deinit(&profile->stacks);
	code_deinit(&profile->code);
	binaries_free(profile->binaries);
	text_pool_deinit(&profile->texts);
	text_pool_deinit(&profile->names);
	free(profile);
}

size_t profile_task_bytes(const struct profile *profile)
{
	return tasks_bytes(&profile->tasks) +
	       profile->tasks.thread_numbers.in_use * SCHEDULE_BYTES_PER_THREAD +
	       profile->code.object_numbers.in_use * CODE_BYTES_PER_OBJECT +
	       ARRAY_BYTES(&profile->backings) +
	       profile->history.contexts.count * sizeof(struct sample_context) +
	       map_bytes(&profile->history.contexts.numbers);
}

size_t profile_bytes(const struct profile *profile)
{
	size_t bytes = text_pool_bytes(&profile->texts) + text_pool_bytes(&profile->names);
	bytes += profile_task_bytes(profile);
	bytes += code_bytes(&profile->code);
	bytes += stacks_bytes(&profile->stacks);
	bytes += history_bytes(&profile->history);
	bytes += ledger_bytes(&profile->ledger);
	bytes += schedule_bytes(&profile->schedule);
	return bytes;
}

void profile_lend(struct profile *profile)
{
	text_pool_lend(&profile->names);
	numbering_lend(&profile->tasks.thread_numbers);
	numbering_lend(&profile->tasks.process_numbers);
	numbering_lend(&profile->code.function_numbers);
	numbering_lend(&profile->code.object_numbers);
}

void profile_show_inlined(struct profile *profile, bool shown)
{
	if (profile->options.inline_frames == shown)
		return;
	profile->options.inline_frames = shown;
	compact_inline_frames(profile);
}

bool profile_counts_thread(const struct profile *profile, uint32_t thread, bool sampled,
			   const struct track_point *spent)
{
	/* The last samples of a thread that exits can come after it has lost its id. */
	if (profile->tasks.threads.items[thread].tid < 0)
		return false;
	if (spent->values[TIME_RUNNING] || spent->values[TIME_PREEMPTED] ||
	    spent->values[TIME_BLOCKED])
		return true;
	const bool followed = profile->ledger.has_status && !profile->run.system_wide;
	return spent->time_ns ? sampled || followed : sampled && !profile->duration_ns;
}

uint32_t profile_address_event(const struct profile *profile)
{
	for (uint32_t event = 1; event < profile->events.count; event++)
		if (profile->events.items[event].description.lends_addresses)
			return event;
	return NO_ID;
}

bool profile_is_companion(const struct profile *profile, uint32_t event)
{
	if (!event || (size_t)event + 1 != profile->events.count)
		return false;
	const struct event_record *last = &profile->events.items[event].description;
	return last->lends_addresses && !(last->attr.sample_type & PERF_SAMPLE_ADDR);
}

uint32_t profile_event_count(const struct profile *profile)
{
	const uint32_t count = (uint32_t)profile->events.count;
	return count - profile_is_companion(profile, count - 1);
}

uint32_t profile_sampled_frame(const struct profile *profile, const struct entry *entry)
{
	for (uint32_t stack = entry->stack;; stack = stacks_parent(&profile->stacks, stack)) {
		const uint32_t frame = stacks_frame(&profile->stacks, stack);
		if (frame < MARK_COUNT || code_traits_of(&profile->code, frame)->has_address)
			return frame;
	}
}

uint64_t profile_address_of(const struct profile *profile, const struct entry *entry)
{
	const uint32_t frame = profile_sampled_frame(profile, entry);
	const uint64_t offset = profile->code.frames.items[frame].offset;
	const uint32_t number = history_context(&profile->history, entry)->mapping;
	if (frame < MARK_COUNT)
		return 0;
	if (number == NO_ID)
		return offset;
	const struct mapping *mapping = tasks_mapping(&profile->tasks, number);
	return offset - mapping->offset + mapping->start;
}

uint64_t profile_page_bytes(const struct profile *profile)
{
	return profile->run.page_bytes ? profile->run.page_bytes : 4 * KIB;
}

uint32_t profile_kernel_object(struct profile *profile)
{
	return code_object(&profile->code, binaries_kernel(profile->binaries), "[kernel.kallsyms]",
			   KERNEL_PID);
}

uint32_t profile_inherited_jit(struct profile *profile, uint32_t object, int32_t pid)
{
	const struct object *parent = &profile->code.objects.items[object];
	return code_object(&profile->code, binary_for_child(parent->binary, pid), parent->path,
			   pid);
}
