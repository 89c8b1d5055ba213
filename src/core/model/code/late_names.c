/* Names frames after the fact: when a JIT map grows, or a binary or its debug file turns up. */
#include "core/model/code/parts.h"

void code_refresh(struct code *code)
{
	ARRAY_EACH(number, &code->changing) {
		struct object *object = &code->objects.items[*number];
		if (!object->saved && !code->names_are_sent && binary_refresh(object->binary))
			code_note_changed_names(code, object);
	}
}

bool code_name_late(struct code *code, void (*named)(void *context, uint32_t frame), void *context)
{
	if (code->named_generation == code->generation)
		return false;
	code->named_generation = code->generation;
	const size_t before = code->unnamed.count;
	code->unnamed.count = 0;
	for (size_t index = 0; index < before; index++) {
		const uint32_t frame = code->unnamed.items[index];
		const uint32_t function =
			code_function_at(code, code_function_of(code, frame)->object,
					 code->frames.items[frame].offset);
		if (code->functions.items[function].symbol) {
			code->frames.items[frame].function = function;
			named(context, frame);
		} else {
			code->unnamed.items[code->unnamed.count++] = frame;
		}
	}
	return code->unnamed.count != before;
}

void code_note_found(struct code *code, uint32_t object)
{
	/* Its frames count as new again, so that their names reach a recording. */
	code_forget_fixed_frames(&code->objects.items[object]);
	code->has_found_names = true;
}

void code_note_new_symbols(struct code *code, uint32_t object)
{
	code->objects.items[object].has_new_symbols = code->has_found_names = true;
}

bool code_name_found(struct code *code)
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
