/* Gives earlier samples the names that turn up later: in a JIT map, in a file that was missing, in
 * a download, or further on in a recording. */
#include "core/model/budget/compact.h"
#include "core/model/sample.h"
#include "core/symbols/build_id.h"

static void announce_jit_name(void *context, uint32_t frame)
{
	struct profile *profile = context;
	sample_announce_name(profile, frame, code_object_of(&profile->code, frame)->pid,
			     profile->code.frames.items[frame].offset);
}

/* Any mapping of an object in a process that still has its pid, or NULL. */
static const struct mapping *find_mapping(struct tasks *tasks, uint32_t object, int32_t *pid)
{
	for (size_t number = tasks->processes.count; number--;) {
		const struct process *process = &tasks->processes.items[number];
		*pid = process->pid;
		if (map_get(&tasks->process_of_pid, (uint32_t)*pid) != number + 1)
			continue;
		ARRAY_EACH(region, &process->space.regions)
			if (tasks_mapping(tasks, region->mapping)->object == object)
				return tasks_mapping(tasks, region->mapping);
	}
	return NULL;
}

/* A recording names code by its address in a process. */
static void announce_object(struct profile *profile, uint32_t object)
{
	struct code *code = &profile->code;
	int32_t pid = 0;
	const struct mapping *mapping = find_mapping(&profile->tasks, object, &pid);
	for (uint32_t frame = MARK_COUNT; mapping && frame < code->frames.count; frame++) {
		const struct function *function = code_function_of(code, frame);
		if (function->object == object && !function->inlined &&
		    !code_is_pooled(code, frame))
			sample_announce_frame(profile, frame, pid,
					      code->frames.items[frame].offset - mapping->offset +
						      mapping->start);
	}
	if (!mapping)
		code_note_found(code, object);
}

static void reload_downloaded(struct profile *profile, const struct build_id *id)
{
	struct code *code = &profile->code;
	for (uint32_t number = 0; number < code->objects.count; number++) {
		struct binary *binary = code->objects.items[number].binary;
		if (!binary || !build_id_equal(binary_build_id(binary), id))
			continue;
		if (profile->on_unload)
			profile->on_unload(profile->on_unload_context, binary);
		binary_unload(binary);
		code_note_new_symbols(code, number);
		for (uint32_t frame = MARK_COUNT; frame < code->frames.count; frame++)
			if (code_function_of(code, frame)->object == number)
				code_retry_inlined(code, frame);
		code_name_found(code);
		if (profile->on_symbol)
			announce_object(profile, number);
	}
	/* Results may point at what was unloaded. */
	profile->sweeps++;
}

void profile_refresh_names(struct profile *profile)
{
	struct code *code = &profile->code;
	bool changed = false;
	for (struct build_id id; binaries_next_download(profile->binaries, &id); changed = true)
		reload_downloaded(profile, &id);
	code_refresh(code);
	changed |= code_name_found(code);
	changed |= code_name_late(code, announce_jit_name, profile);
	if (code->has_found_calls && profile->options.inline_frames)
		compact_inline_frames(profile);
	code->has_found_calls = false;
	if (changed) {
		profile->stacks.marked = 0;
		profile->revision++;
	}
}

void profile_retry_missing_file(struct profile *profile, uint32_t object)
{
	struct object *missing = &profile->code.objects.items[object];
	if (!missing->was_missing || !binary_elf(missing->binary))
		return;
	if (profile->on_unload)
		profile->on_unload(profile->on_unload_context, missing->binary);
	code_note_found(&profile->code, object);
	profile_refresh_names(profile);
	missing->was_missing = false;
}
