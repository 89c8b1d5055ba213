/* Frames that derive from a host frame: the calls inlined at it, and its copy rounded to a page. */
#include "core/model/code/parts.h"
#include "core/model/code/saved_calls.h"

enum {
	MOST_INLINED = 64
};

static void add_inlined_frame(struct code *code, uint32_t host, uint32_t function)
{
	const uint32_t frame = code_add_frame(code, code->frames.items[host].offset, function);
	code->frames.items[frame].rounded = code->frames.items[host].rounded;
	*map_at(&code->host_frames, frame) = host;
}

uint32_t code_rounded_frame(struct code *code, uint32_t frame, uint64_t page_bytes)
{
	const struct frame exact = code->frames.items[frame];
	const uint64_t inlined = map_get(&code->inlined_frames, frame);
	const uint32_t first = (uint32_t)(inlined >> 32);
	const uint32_t count = (uint32_t)inlined;
	uint64_t key = hash_number(hash_number(exact.offset / page_bytes) +
				   map_pair(exact.names_thread, exact.function));
	for (uint32_t index = 0; index < count; index++)
		key = hash_number(key + code->frames.items[first + index].function);
	uint64_t *known = map_at(&code->rounded_frames, key);
	if (*known)
		return (uint32_t)*known;
	const uint32_t rounded = code_add_frame(code, exact.offset, exact.function);
	*known = rounded;
	code->frames.items[rounded].rounded = true;
	code->frames.items[rounded].names_thread = exact.names_thread;
	if (count)
		*map_at(&code->inlined_frames, rounded) = map_pair(rounded + 1, count);
	for (uint32_t index = 0; index < count; index++)
		add_inlined_frame(code, rounded, code->frames.items[first + index].function);
	return rounded;
}

uint32_t code_counterpart(const struct code *code, uint32_t inlined, uint32_t host)
{
	const uint64_t before = map_get(&code->inlined_frames, code_host_frame(code, inlined));
	const uint64_t after = map_get(&code->inlined_frames, host);
	const uint32_t depth = inlined - (uint32_t)(before >> 32);
	return depth < (uint32_t)after ? (uint32_t)(after >> 32) + depth : NO_ID;
}

void code_retry_inlined(struct code *code, uint32_t frame)
{
	const uint64_t known = map_get(&code->inlined_frames, frame);
	if (!known || (uint32_t)known)
		return;
	map_remove(&code->inlined_frames, frame);
	code->has_found_calls = true;
}

void code_save_call(struct code *code, uint32_t object_number, uint64_t offset,
		    const struct inlined_record *call)
{
	struct object *object = &code->objects.items[object_number];
	object->saved_calls = object->saved_calls ?: saved_calls_new();
	saved_calls_add(object->saved_calls, offset, call);
	for (enum address_use use = 0; use < ADDRESS_USE_COUNT; use++)
		code_retry_inlined(code, code_known_frame(object, offset, use));
}

static uint64_t add_inlined_frames(struct code *code, uint32_t host)
{
	const uint32_t first = (uint32_t)code->frames.count;
	const uint32_t object = code_function_of(code, host)->object;
	const uint64_t offset = code->frames.items[host].offset;
	struct source_place places[MOST_INLINED];
	const struct object *home = &code->objects.items[object];
	size_t count = saved_calls_find(home->saved_calls, offset, places, COUNT_OF(places));
	if (!count && !code->calls_are_sent) {
		count = binary_places(home->binary, offset, places, COUNT_OF(places));
		count -= count != 0; /* The last is the host. */
	}
	while (count)
		add_inlined_frame(code, host,
				  code_inlined_function(code, object, &places[--count]));
	return map_pair(first, (uint32_t)code->frames.count - first);
}

uint32_t code_inlined_frames(struct code *code, uint32_t frame, uint32_t *first)
{
	*first = 0;
	if (!code_traits_of(code, frame)->in_file || code_is_pooled(code, frame))
		return 0;
	uint64_t *known = map_at(&code->inlined_frames, frame);
	if (!*known && !code->frames.items[frame].rounded)
		*known = add_inlined_frames(code, frame);
	*first = (uint32_t)(*known >> 32);
	return (uint32_t)*known;
}
