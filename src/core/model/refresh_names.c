/* Gives earlier samples the names that turn up later: in a JIT map, in a file that was missing, in
 * a download, or further on in a recording. */
#include "core/model/announce.h"
#include "core/model/budget/compact.h"
#include "core/model/code/parts.h"
#include "core/symbols/build_id.h"

/* Looks for new JIT and kernel names, and gives them to the frames that wait. True if any got one.
 */
static bool name_waiting_frames(struct profile *profile)
{
	struct code *code = &profile->code;
	ARRAY_EACH(number, &code->changing) {
		struct object *object = &code->objects.items[*number];
		if (!object->saved && !code->names_are_sent && binary_refresh(object->binary))
			code_note_changed_names(code, object);
	}
	if (code->named_generation == code->generation)
		return false;
	code->named_generation = code->generation;
	const size_t before = code->unnamed.count;
	code->unnamed.count = 0;
	for (size_t index = 0; index < before; index++) {
		const uint32_t frame = code->unnamed.items[index];
		const uint64_t offset = code->frames.items[frame].offset;
		const uint32_t function =
			code_function_at(code, code_function_of(code, frame)->object, offset);
		if (code->functions.items[function].symbol) {
			code->frames.items[frame].function = function;
			announce_frame(profile, frame, code_object_of(code, frame)->pid, offset);
		} else {
			code->unnamed.items[code->unnamed.count++] = frame;
		}
	}
	return code->unnamed.count != before;
}

/* Names the earlier frames of objects whose file or debug file has turned up. True if any did. */
static bool name_found_frames(struct code *code)
{
	bool named = false;
	if (!code->has_found_names)
		return false;
	for (uint32_t frame = MARK_COUNT; frame < code->frames.count; frame++) {
		const struct function *function = code_function_of(code, frame);
		const struct object *object = &code->objects.items[function->object];
		const bool has_chance =
			object->has_new_symbols || (object->was_missing && !function->size &&
						    !code->frames.items[frame].rounded);
		if (function->symbol || !has_chance || code_is_pooled(code, frame))
			continue;
		const uint32_t found =
			code_function_at(code, function->object, code->frames.items[frame].offset);
		named |= found != code->frames.items[frame].function;
		code->frames.items[frame].function = found;
	}
	ARRAY_EACH(object, &code->objects)
		object->has_new_symbols = false;
	code->has_found_names = false;
	return named;
}

static void note_found_file(struct code *code, uint32_t object)
{
	/* Its frames count as new again, so that their names reach a recording. */
	code_forget_fixed_frames(&code->objects.items[object]);
	code->has_found_names = true;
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
			announce_frame(profile, frame, pid,
				       code->frames.items[frame].offset - mapping->offset +
					       mapping->start);
	}
	if (!mapping)
		note_found_file(code, object);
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
		name_found_frames(code);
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
	changed |= name_found_frames(code);
	changed |= name_waiting_frames(profile);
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
	note_found_file(&profile->code, object);
	profile_refresh_names(profile);
	missing->was_missing = false;
}
