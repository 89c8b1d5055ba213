#include "core/model/budget/code_sweep.h"

#include "core/model/code/saved_symbols.h"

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

uint32_t *code_sweep_frames(struct code *code, bool *used)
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

void code_sweep_functions(struct code *code)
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

void code_sweep_saved_names(struct code *code, size_t bytes)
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

void code_remove_object(struct code *code, uint32_t number)
{
	struct object *object = &code->objects.items[number];
	map_remove(&code->object_of_binary, (uintptr_t)object->binary);
	code_object_deinit(object);
	*object = (struct object){.name = "", .path = "", .pid = KERNEL_PID};
	numbering_give_back(&code->object_numbers, number);
}

void code_forget_unloaded(struct code *code)
{
	ARRAY_KEEP_IF(number, &code->loaded, code->objects.items[*number].loaded);
	ARRAY_KEEP_IF(number, &code->changing, code->objects.items[*number].loaded);
	code->loaded_at_check = MIN(code->loaded_at_check, code->loaded.count);
	ARRAY_KEEP_IF(frame, &code->unnamed, code_object_of(code, *frame)->loaded);
}

void code_mark_texts(const struct code *code, struct map *used)
{
	ARRAY_EACH(object, &code->objects) {
		text_mark(used, object->path);
		saved_symbols_mark_texts(object->saved, used);
	}
	ARRAY_EACH(function, &code->functions) {
		text_mark(used, function->plain_name);
		text_mark(used, function->name);
		text_mark(used, function->name_in_object);
		text_mark(used, function->symbol);
		text_mark(used, function->source);
		text_mark(used, function->aliases);
	}
}
