/* What the model's own files share about `struct code`. Queries need only code.h. */
#pragma once

#include "core/model/code/code.h"

/* The function that holds this offset. One is made up where no symbol does. */
uint32_t code_function_at(struct code *code, uint32_t object_number, uint64_t offset);

static inline uint32_t code_add_frame(struct code *code, uint64_t offset, uint32_t function)
{
	ARRAY_PUSH(&code->frames, (struct frame){.offset = offset, .function = function});
	return (uint32_t)code->frames.count - 1;
}

/* The pooled copy of a text, or NULL for an empty one. */
static inline const char *code_keep_text(struct code *code, const char *text)
{
	return text && *text ? intern_text(code->texts, text) : NULL;
}

static inline bool code_names_can_change(const struct object *object)
{
	return object_traits(object)->names_change;
}

static inline void code_forget_fixed_frames(struct object *object)
{
	for (size_t use = 0; use < ADDRESS_USE_COUNT; use++)
		small_map_deinit(&object->fixed_frames[use]);
}

static inline void code_note_changed_names(struct code *code, struct object *object)
{
	object->generation++;
	code->generation++;
}

/* Whether the offset belongs in the object's `fixed_` maps. */
static inline bool code_is_fixed(const struct object *object, uint64_t offset)
{
	return !code_names_can_change(object) && offset <= UINT32_MAX;
}
