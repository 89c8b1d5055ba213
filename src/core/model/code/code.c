/* Objects and their frames. */
#include "core/model/code/code.h"

#include "core/base/text.h"
#include "core/model/code/parts.h"
#include "core/model/code/saved_calls.h"
#include "core/model/code/saved_symbols.h"
#include "core/symbols/mapped_path.h"

enum {
	/* Queries keep sums and a row for each function. */
	QUERY_BYTES_PER_FUNCTION = 128,
	/* Its places in the indexes of functions and of texts. */
	INDEX_BYTES_PER_FUNCTION = 96,
};

void code_init(struct code *code, struct text_pool *texts)
{
	static const char *const MARK_NAMES[MARK_COUNT] = {"[truncated]", "[broken]", "[folded]",
							   "[unknown]", "[unsampled]"};
	*code = (struct code){.texts = texts};
	NUMBERING_ADD(&code->object_numbers, &code->objects,
		      (struct object){.name = "[unknown]", .path = "", .pid = KERNEL_PID});
	NUMBERING_ADD(&code->object_numbers, &code->objects,
		      (struct object){.name = "[unsampled]", .path = "", .pid = KERNEL_PID});
	for (uint32_t mark = 0; mark < MARK_COUNT; mark++) {
		const uint32_t object = mark == MARK_UNSAMPLED ? UNSAMPLED_OBJECT : NO_OBJECT;
		NUMBERING_ADD(&code->function_numbers, &code->functions,
			      (struct function){.plain_name = MARK_NAMES[mark],
						.name = MARK_NAMES[mark],
						.name_in_object = MARK_NAMES[mark],
						.object = object});
		ARRAY_PUSH(&code->frames, (struct frame){.function = mark});
	}
}

void code_object_deinit(struct object *object)
{
	code_forget_fixed_frames(object);
	small_map_deinit(&object->fixed_functions);
	map_deinit(&object->other_frames);
	saved_symbols_free(object->saved);
	saved_calls_free(object->saved_calls);
	free(object->problem);
}

void code_deinit(struct code *code)
{
	ARRAY_EACH(object, &code->objects)
		code_object_deinit(object);
	numbering_deinit(&code->object_numbers);
	numbering_deinit(&code->function_numbers);
	ARRAY_FREE(&code->objects);
	ARRAY_FREE(&code->functions);
	ARRAY_FREE(&code->frames);
	ARRAY_FREE(&code->loaded);
	ARRAY_FREE(&code->unnamed);
	ARRAY_FREE(&code->changing);
	map_deinit(&code->object_of_binary);
	map_deinit(&code->function_of_key);
	map_deinit(&code->inlined_frames);
	map_deinit(&code->host_frames);
	map_deinit(&code->rounded_frames);
	map_deinit(&code->named_frames);
	map_deinit(&code->announced);
}

size_t code_bytes(const struct code *code)
{
	size_t bytes = code->function_numbers.in_use *
			       (sizeof(struct function) + QUERY_BYTES_PER_FUNCTION) +
		       ARRAY_BYTES(&code->frames) + ARRAY_BYTES(&code->unnamed) +
		       map_bytes(&code->function_of_key) + map_bytes(&code->inlined_frames) +
		       map_bytes(&code->host_frames) + map_bytes(&code->rounded_frames) +
		       map_bytes(&code->named_frames);
	ARRAY_EACH(object, &code->objects)
		bytes += small_map_bytes(&object->fixed_frames[ADDRESS_SAMPLED]) +
			 small_map_bytes(&object->fixed_frames[ADDRESS_CALL]) +
			 small_map_bytes(&object->fixed_functions) +
			 map_bytes(&object->other_frames) + saved_symbols_bytes(object->saved) +
			 saved_calls_bytes(object->saved_calls);
	return bytes;
}

size_t code_function_bytes(const struct code *code, uint32_t number)
{
	const struct function *function = &code->functions.items[number];
	const bool demangled = function->symbol && function->symbol != function->plain_name;
	return sizeof *function + QUERY_BYTES_PER_FUNCTION + INDEX_BYTES_PER_FUNCTION +
	       strlen(function->plain_name) + (demangled ? strlen(function->symbol) : 0);
}

uint32_t code_object(struct code *code, struct binary *binary, const char *path, int32_t pid)
{
	uint64_t *number = map_at(&code->object_of_binary, (uintptr_t)binary);
	if (*number)
		return (uint32_t)*number;
	AUTO_FREE char *clean = memory_format("%.*s", (int)mapped_path_length(path), path);
	struct object object = {.kind = binary_frame_kind(binary),
				.path = intern_text(code->texts, clean),
				.binary = binary};
	object.name = binary_name(binary) ?: text_file_name(object.path);
	object.pid = object_traits(&object)->per_process ? pid : KERNEL_PID;
	*number = NUMBERING_ADD(&code->object_numbers, &code->objects, object);
	return (uint32_t)*number;
}

static void note_loading(struct code *code, uint32_t number)
{
	if (!code->objects.items[number].loaded)
		ARRAY_PUSH(&code->loaded, number);
	code->objects.items[number].loaded = true;
}

void code_note_mapping(struct code *code, uint32_t number, bool announces)
{
	struct object *object = &code->objects.items[number];
	if (announces && !code_is_recent(code, object)) {
		object->announce_round++;
		code_forget_fixed_frames(object);
	}
	object->mapped_repeatedly = object->mapped_at && !object_traits(object)->per_process;
	object->mapped_at = ++code->mapping_count;
	note_loading(code, number);
}

static uint32_t other_frame(struct code *code, uint32_t object_number, uint64_t offset, bool *added)
{
	struct object *object = &code->objects.items[object_number];
	/* The generation lies beside the frame's number, so that a hit costs one cache miss. */
	uint64_t *known = map_at(&object->other_frames, offset);
	if (*known && *known >> 32 == object->generation)
		return (uint32_t)*known;
	const uint32_t function = code_function_at(code, object_number, offset);
	uint32_t frame = (uint32_t)*known;
	if (!frame || code->frames.items[frame].function != function) {
		frame = code_add_frame(code, offset, function);
		if (code_names_can_change(object) && !code->functions.items[function].symbol)
			ARRAY_PUSH(&code->unnamed, frame);
	}
	*added = true;
	*known = map_pair(object->generation, frame);
	return frame;
}

uint32_t code_frame(struct code *code, uint32_t object_number, uint64_t offset,
		    enum address_use use, bool *added)
{
	struct object *object = &code->objects.items[object_number];
	if (object_number == NO_OBJECT)
		return MARK_UNKNOWN;
	if (!object->in_changing && code_names_can_change(object))
		ARRAY_PUSH(&code->changing, object_number);
	object->has_frames = object->in_changing = true;
	note_loading(code, object_number);
	if (!code_is_fixed(object, offset))
		return other_frame(code, object_number, offset, added);
	uint32_t frame = code_known_frame(object, offset, use);
	if (!frame) {
		frame = code_add_frame(code, offset, code_function_at(code, object_number, offset));
		small_map_add(&object->fixed_frames[use], (uint32_t)offset, frame);
		*added = true;
	}
	return frame;
}

const char *code_problem(const struct code *code, const struct object *object)
{
	return code->names_are_sent || !object->binary ? object->problem
						       : binary_problem(object->binary);
}

bool code_is_doubtful(const struct code *code, const struct object *object)
{
	return code->names_are_sent || !object->binary ? object->is_doubtful
						       : binary_is_doubtful(object->binary);
}

bool code_set_problem(struct object *object, const struct name_problem_record *problem)
{
	if (strcmp(object->problem ?: "", problem->text ?: "") == 0)
		return false;
	free(object->problem);
	object->problem = problem->text ? memory_copy_text(problem->text) : NULL;
	object->is_doubtful = problem->is_doubtful;
	return true;
}
