/* Frees the frames, functions, objects and binaries that nothing uses any more. */
#include "core/model/budget/compact.h"
#include "core/model/budget/shortlist.h"
#include "core/model/budget/sweep.h"
#include "core/model/code/saved_symbols.h"

enum {
	BUDGET_PARTS_FOR_IDLE_BINARIES = 4,
	BUDGET_PARTS_FOR_SAVED_NAMES = 4,
	/* A build takes turns among a few tools, which may be large and slow to load. */
	RECURRING_BINARIES_KEPT = 16,
	LOADS_PER_CHECK = 4,
	/* Frames that wait for a name then take about an eighth of the budget. */
	BUDGET_BYTES_PER_UNNAMED_FRAME = 512,
};

static void renumber_small_map(struct small_map *map, const uint32_t *numbers)
{
	for (uint32_t index = 0; index < map->capacity; index++)
		map->slots[index].value = numbers[map->slots[index].value];
	small_map_rebuild(map);
}

/* The frame is the lower half of each value. */
static void renumber_values(struct map *map, const uint32_t *numbers)
{
	struct map kept = {0};
	struct map_slot slot;
	for (size_t position = 0; map_next(map, &position, &slot);)
		if (numbers[(uint32_t)slot.value])
			*map_at(&kept, slot.key) = map_pair((uint32_t)(slot.value >> 32),
							    numbers[(uint32_t)slot.value]);
	map_deinit(map);
	*map = kept;
}

static void renumber_inlined(struct code *code, const uint32_t *numbers)
{
	struct map old = code->inlined_frames;
	code->inlined_frames = (struct map){0};
	map_deinit(&code->host_frames);
	struct map_slot slot;
	for (size_t position = 0; map_next(&old, &position, &slot);) {
		const uint32_t host = numbers[slot.key];
		const uint32_t count = (uint32_t)slot.value;
		if (!host)
			continue;
		const uint32_t first = count ? numbers[slot.value >> 32] : host;
		*map_at(&code->inlined_frames, host) = map_pair(first, count);
		for (uint32_t index = 0; index < count; index++)
			*map_at(&code->host_frames, first + index) = host;
	}
	map_deinit(&old);
}

/* Keeps the frames that are `used`, and those inlined at them. Returns each one's new number. */
static uint32_t *sweep_frames(struct code *code, bool *used)
{
	/* Those that go get 0, which is a mark's and so reads as absent in every table. */
	uint32_t *numbers = memory_zeroed(code->frames.count, sizeof *numbers);
	for (uint32_t frame = MARK_COUNT; frame < code->frames.count; frame++)
		used[frame] = used[code_host_frame(code, frame)];
	uint32_t kept = 0;
	for (uint32_t frame = 0; frame < code->frames.count; frame++) {
		if (frame >= MARK_COUNT && !used[frame])
			continue;
		numbers[frame] = kept;
		code->frames.items[kept++] = code->frames.items[frame];
	}
	code->frames.count = kept;
	ARRAY_TRIM(&code->frames);
	ARRAY_EACH(object, &code->objects) {
		for (size_t use = 0; use < ADDRESS_USE_COUNT; use++)
			renumber_small_map(&object->fixed_frames[use], numbers);
		renumber_values(&object->other_frames, numbers);
	}
	renumber_values(&code->rounded_frames, numbers);
	renumber_values(&code->named_frames, numbers);
	renumber_inlined(code, numbers);
	ARRAY_EACH(frame, &code->unnamed)
		*frame = numbers[*frame];
	ARRAY_KEEP_IF(frame, &code->unnamed, *frame);
	return numbers;
}

static void sweep_functions(struct code *code)
{
	/* A function's own number if it stays, else 0. */
	AUTO_FREE uint32_t *numbers = memory_zeroed(code->functions.count, sizeof *numbers);
	ARRAY_EACH(frame, &code->frames)
		numbers[frame->function] = frame->function;
	for (uint32_t number = MARK_COUNT; number < code->functions.count; number++) {
		if (numbering_is_vacant(&code->function_numbers, number))
			continue;
		if (numbering_is_pinned(&code->function_numbers, number))
			numbers[number] = number;
		if (numbers[number])
			continue;
		code->functions.items[number] =
			(struct function){.plain_name = "", .name = "", .name_in_object = ""};
		numbering_give_back(&code->function_numbers, number);
	}
	ARRAY_EACH(object, &code->objects)
		renumber_small_map(&object->fixed_functions, numbers);
	code_index_functions(code);
}

/* Where the JIT names that came with a recording take over `bytes`, drops those that it will give
 * again before it needs them. */
static void sweep_saved_names(struct code *code, size_t bytes)
{
	size_t saved_bytes = 0;
	ARRAY_EACH(object, &code->objects)
		saved_bytes +=
			object_traits(object)->per_process ? saved_symbols_bytes(object->saved) : 0;
	/* Older recordings name each function once, so those that have a row are spared. */
	CLEANUP(map_deinit) struct map spared = {0};
	ARRAY_EACH(function, &code->functions)
		if (saved_bytes > bytes &&
		    object_traits(&code->objects.items[function->object])->per_process)
			text_mark(&spared, function->symbol);
	ARRAY_EACH(object, &code->objects)
		if (object->saved && object_traits(object)->per_process)
			saved_symbols_trim(object->saved,
					   saved_bytes > bytes ? CODE_NAMES_PER_ROUND : SIZE_MAX,
					   &spared);
}

static void forget_unloaded(struct code *code)
{
	ARRAY_KEEP_IF(number, &code->loaded, code->objects.items[*number].loaded);
	ARRAY_KEEP_IF(number, &code->changing, code->objects.items[*number].loaded);
	code->loaded_at_check = MIN(code->loaded_at_check, code->loaded.count);
	ARRAY_KEEP_IF(frame, &code->unnamed, code_object_of(code, *frame)->loaded);
}

static void mark_objects(const struct tasks *tasks, const struct space *space, bool *mapped)
{
	ARRAY_EACH(region, &space->regions)
		mapped[tasks_mapping(tasks, region->mapping)->object] = true;
}

bool *sweep_mapped_objects(const struct profile *profile)
{
	const struct code *code = &profile->code;
	bool *mapped = memory_zeroed(code->objects.count, sizeof *mapped);
	mark_objects(&profile->tasks, &profile->tasks.kernel, mapped);
	ARRAY_EACH(process, &profile->tasks.processes)
		if (!process->exited)
			mark_objects(&profile->tasks, &process->space, mapped);
	for (uint32_t number = 0; number < code->objects.count; number++) {
		const struct binary *binary = code->objects.items[number].binary;
		mapped[number] |= !binary || binary_is_running(binary);
	}
	return mapped;
}

static void unload(struct profile *profile, struct object *object)
{
	if (profile->on_unload)
		profile->on_unload(profile->on_unload_context, object->binary);
	binary_unload(object->binary);
	object->loaded = object->in_changing = false;
}

static void sweep_objects(struct profile *profile)
{
	struct code *code = &profile->code;
	AUTO_FREE bool *used = sweep_mapped_objects(profile);
	for (uint32_t number = 0; number < profile->tasks.mappings.count; number++)
		used[tasks_mapping(&profile->tasks, number)->object] = true;
	ARRAY_EACH(function, &code->functions)
		used[function->object] = true;
	for (uint32_t number = 0; number < code->objects.count; number++) {
		struct object *object = &code->objects.items[number];
		if (!object->binary)
			continue;
		if (used[number] || numbering_is_pinned(&code->object_numbers, number) ||
		    (object->saved && !object_traits(object)->per_process &&
		     code_is_recent(code, object))) {
			binary_keep(object->binary);
			continue;
		}
		unload(profile, object);
		map_remove(&code->object_of_binary, (uintptr_t)object->binary);
		code_object_deinit(object);
		*object = (struct object){.name = "", .path = "", .pid = KERNEL_PID};
		numbering_give_back(&code->object_numbers, number);
	}
	forget_unloaded(code);
	binaries_sweep(profile->binaries);
}

/* With names_only they are in no stack here, but whoever got the samples waits for their names. */
static void mark_unnamed_frames(const struct profile *profile, bool *used)
{
	const struct code *code = &profile->code;
	AUTO_FREE bool *mapped = sweep_mapped_objects(profile);
	size_t room = profile->options.memory_budget_bytes / BUDGET_BYTES_PER_UNNAMED_FRAME;
	for (size_t index = code->unnamed.count; room && index--;) {
		const uint32_t frame = code->unnamed.items[index];
		used[frame] = mapped[code_function_of(code, frame)->object];
		room -= used[frame];
	}
}

void sweep_code(struct profile *profile)
{
	struct code *code = &profile->code;
	AUTO_FREE bool *used = memory_zeroed(code->frames.count, sizeof *used);
	if (profile->options.names_only)
		mark_unnamed_frames(profile, used);
	ARRAY_EACH(node, &profile->stacks.nodes)
		used[node->frame] = true;
	AUTO_FREE uint32_t *numbers = sweep_frames(code, used);
	compact_replace_frames(profile, numbers);
	sweep_functions(code);
	sweep_saved_names(code,
			  profile->options.memory_budget_bytes / BUDGET_PARTS_FOR_SAVED_NAMES);
	sweep_objects(profile);
	map_deinit(&code->announced);
}

static size_t loaded_bytes(const struct code *code)
{
	size_t bytes = 0;
	ARRAY_EACH(number, &code->loaded)
		bytes += binary_loaded_bytes(code->objects.items[*number].binary);
	return bytes;
}

static void unload_idle(struct profile *profile, size_t bytes)
{
	struct code *code = &profile->code;
	AUTO_FREE bool *stays = sweep_mapped_objects(profile);
	shortlist idle = {0};
	shortlist recurring = {0};
	ARRAY_EACH(number, &code->loaded) {
		const struct object *object = &code->objects.items[*number];
		const struct candidate candidate = {*number, binary_loaded_bytes(object->binary),
						    (double)object->mapped_at};
		if (!stays[*number])
			ARRAY_PUSH(&idle, candidate);
		if (!stays[*number] && object->mapped_repeatedly && code_is_recent(code, object))
			ARRAY_PUSH(&recurring, candidate);
	}
	shortlist_choose(&idle, bytes, 0, stays);
	shortlist_choose(&recurring, 0, RECURRING_BINARIES_KEPT, stays);
	ARRAY_EACH(number, &code->loaded)
		if (!stays[*number])
			unload(profile, &code->objects.items[*number]);
	forget_unloaded(code);
}

void sweep_idle_binaries(struct profile *profile)
{
	struct code *code = &profile->code;
	const size_t room = profile->options.memory_budget_bytes / BUDGET_PARTS_FOR_IDLE_BINARIES;
	if (code->loaded.count < code->loaded_at_check + LOADS_PER_CHECK + code->loaded.count / 64)
		return;
	if (loaded_bytes(code) > code->bytes_after_unloading + room / 2) {
		unload_idle(profile, room / 2);
		code->bytes_after_unloading = loaded_bytes(code);
	}
	code->loaded_at_check = code->loaded.count;
}
