#include "core/model/code.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "core/model/saved_calls.h"
#include "core/model/saved_symbols.h"

enum {
	MOST_INLINED = 64,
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

static void forget_fixed_frames(struct object *object)
{
	for (size_t kind = 0; kind < FRAME_KIND_COUNT; kind++)
		small_map_deinit(&object->fixed_frames[kind]);
}

void code_object_deinit(struct object *object)
{
	forget_fixed_frames(object);
	small_map_deinit(&object->fixed_functions);
	map_deinit(&object->other_frames);
	saved_symbols_free(object->saved);
	saved_calls_free(object->saved_calls);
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
}

size_t code_bytes(const struct code *code)
{
	size_t bytes = code->function_numbers.in_use *
			       (sizeof(struct function) + QUERY_BYTES_PER_FUNCTION) +
		       ARRAY_BYTES(&code->frames) + ARRAY_BYTES(&code->unnamed) +
		       map_bytes(&code->function_of_key) + map_bytes(&code->inlined_frames) +
		       map_bytes(&code->host_frames) + map_bytes(&code->rounded_frames);
	ARRAY_EACH(object, &code->objects)
		bytes += small_map_bytes(&object->fixed_frames[FRAME_SAMPLED]) +
			 small_map_bytes(&object->fixed_frames[FRAME_CALL]) +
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
	static const char DELETED[] = " (deleted)";
	AUTO_FREE char *clean = memory_copy_text(path);
	if (text_ends_with(clean, DELETED))
		clean[strlen(clean) - strlen(DELETED)] = 0;
	struct object object = {.kind = OBJECT_FILE,
				.path = intern_text(code->texts, clean),
				.binary = binary,
				.pid = KERNEL_PID};
	object.name = text_file_name(object.path);
	switch (binary_kind(binary)) {
	case BINARY_FILE:
		break;
	case BINARY_VDSO:
		object.kind = OBJECT_VDSO;
		break;
	case BINARY_KERNEL:
		object.kind = OBJECT_KERNEL;
		if (text_starts_with(path, "[kernel"))
			object.name = "[kernel]";
		break;
	case BINARY_JIT:
		object.kind = OBJECT_JIT;
		object.name = "[jit]";
		object.pid = pid;
		break;
	}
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
		object->round++;
		forget_fixed_frames(object);
	}
	object->recurs = object->mapped_at && object->kind != OBJECT_JIT;
	object->mapped_at = ++code->mapping_count;
	note_loading(code, number);
}

static const char *make_name(struct code *code, const struct function *function)
{
	const char *object = code->objects.items[function->object].name;
	const bool bracketed = object[0] == '[' && text_ends_with(object, "]");
	AUTO_FREE char *name = NULL;
	if (function->symbol)
		name = symbol_demangle(function->symbol);
	else if (function->size)
		name = memory_format("%s+0x%" PRIx64, object, function->start);
	else
		name = memory_format("[unknown in %.*s]", (int)strlen(object) - 2 * bracketed,
				     object + bracketed);
	return intern_text(code->texts, name);
}

static bool same_function(const struct function *first, const struct function *second)
{
	if (first->object != second->object || first->start != second->start ||
	    first->inlined != second->inlined)
		return false;
	if (first->inlined && (first->source != second->source || first->line != second->line))
		return false;
	if (first->symbol && second->symbol)
		return strcmp(first->symbol, second->symbol) == 0;
	return first->symbol == second->symbol && first->size == second->size;
}

static const char *keep(struct code *code, const char *text)
{
	return text && *text ? intern_text(code->texts, text) : NULL;
}

/* Where two collide, the later takes the next free key. */
static uint64_t key_of(const struct function *function)
{
	const uint64_t name =
		function->symbol ? hash_bytes(function->symbol, strlen(function->symbol)) : 0;
	return name ^ hash_number(function->start) ^ hash_number(map_pair(function->object, 1));
}

void code_index_functions(struct code *code)
{
	map_deinit(&code->function_of_key);
	for (uint32_t number = MARK_COUNT; number < code->functions.count; number++) {
		if (numbering_is_vacant(&code->function_numbers, number))
			continue;
		uint64_t key = key_of(&code->functions.items[number]);
		while (map_get(&code->function_of_key, key))
			key++;
		*map_at(&code->function_of_key, key) = number;
	}
}

static uint32_t intern_function(struct code *code, struct function function)
{
	function.source = keep(code, function.source);
	for (uint64_t key = key_of(&function);; key++) {
		uint64_t *number = map_at(&code->function_of_key, key);
		if (!*number) {
			if (function.symbol)
				function.symbol = intern_text(code->texts, function.symbol);
			function.aliases = keep(code, function.aliases);
			function.plain_name = make_name(code, &function);
			function.name = function.name_in_object = function.plain_name;
			function.unlabelled = code->has_unlabelled = true;
			*number =
				NUMBERING_ADD(&code->function_numbers, &code->functions, function);
			return (uint32_t)*number;
		}
		if (same_function(&code->functions.items[*number], &function))
			return (uint32_t)*number;
	}
}

static bool find_symbol(const struct object *object, uint64_t offset, struct symbol *symbol)
{
	if (!object->saved || !saved_symbols_find(object->saved, offset, symbol))
		return binary_symbol(object->binary, offset, symbol);
	/* Debug symbols may have been installed since the recording was made. */
	struct symbol local;
	if (!symbol->name && binary_symbol(object->binary, offset, &local) &&
	    local.start == symbol->start)
		*symbol = (struct symbol){symbol->start, symbol->size, local.name, local.source,
					  local.aliases};
	return true;
}

static bool names_can_change(const struct object *object)
{
	return object->kind == OBJECT_JIT || object->kind == OBJECT_KERNEL;
}

static bool is_fixed(const struct object *object, uint64_t offset)
{
	return !names_can_change(object) && offset <= UINT32_MAX;
}

static uint32_t pooled_function(struct code *code, uint32_t object)
{
	const char *home = code->objects.items[object].name;
	const bool bracketed = home[0] == '[' && text_ends_with(home, "]");
	AUTO_FREE char *name =
		text_starts_with(home, "[pooled ")
			? memory_copy_text(home)
			: memory_format("[pooled in %.*s]", (int)strlen(home) - 2 * bracketed,
					home + bracketed);
	return intern_function(
		code, (struct function){.symbol = name, .start = POOLED_OFFSET, .object = object});
}

static uint32_t function_at(struct code *code, uint32_t object_number, uint64_t offset)
{
	struct object *object = &code->objects.items[object_number];
	struct function function = {.object = object_number};
	struct symbol symbol;
	if (offset == POOLED_OFFSET)
		return pooled_function(code, object_number);
	if (!find_symbol(object, offset, &symbol)) {
		object->was_missing |= object->kind == OBJECT_FILE && !object->saved &&
				       !binary_elf(object->binary);
		return intern_function(code, function);
	}
	function.symbol = symbol.name;
	function.source = symbol.source;
	function.aliases = symbol.aliases;
	function.start = symbol.start;
	function.size = MAX(symbol.size, offset - symbol.start + 1);
	const bool by_start = is_fixed(object, symbol.start);
	uint32_t number =
		by_start ? small_map_get(&object->fixed_functions, (uint32_t)symbol.start) : 0;
	const struct function *known = &code->functions.items[number];
	/* Saved names need not agree with the file's about what starts where. */
	if (number &&
	    (object->saved ? same_function(known, &function) : !known->symbol == !symbol.name))
		return number;
	const bool first = !number;
	number = intern_function(code, function);
	if (by_start && first)
		small_map_add(&object->fixed_functions, (uint32_t)symbol.start, number);
	return number;
}

static uint32_t add_frame(struct code *code, uint64_t offset, uint32_t function)
{
	ARRAY_PUSH(&code->frames, (struct frame){.offset = offset, .function = function});
	return (uint32_t)code->frames.count - 1;
}

static uint32_t other_frame(struct code *code, uint32_t object_number, uint64_t offset, bool *added)
{
	struct object *object = &code->objects.items[object_number];
	/* The frame's generation is kept beside its number, to spare a hit a second cache miss. */
	uint64_t *known = map_at(&object->other_frames, offset);
	if (*known && *known >> 32 == object->generation)
		return (uint32_t)*known;
	const uint32_t function = function_at(code, object_number, offset);
	uint32_t frame = (uint32_t)*known;
	if (!frame || code->frames.items[frame].function != function) {
		frame = add_frame(code, offset, function);
		if (names_can_change(object) && !code->functions.items[function].symbol)
			ARRAY_PUSH(&code->unnamed, frame);
	}
	*added = true;
	*known = map_pair(object->generation, frame);
	return frame;
}

uint32_t code_frame(struct code *code, uint32_t object_number, uint64_t offset,
		    enum frame_kind kind, bool *added)
{
	struct object *object = &code->objects.items[object_number];
	if (object_number == NO_OBJECT)
		return MARK_UNKNOWN;
	if (!object->watched && names_can_change(object))
		ARRAY_PUSH(&code->changing, object_number);
	object->has_frames = object->watched = true;
	note_loading(code, object_number);
	if (!is_fixed(object, offset))
		return other_frame(code, object_number, offset, added);
	uint32_t frame = code_known_frame(object, offset, kind);
	if (!frame) {
		frame = add_frame(code, offset, function_at(code, object_number, offset));
		small_map_add(&object->fixed_frames[kind], (uint32_t)offset, frame);
		*added = true;
	}
	return frame;
}

static void add_inlined_frame(struct code *code, uint32_t host, uint32_t function)
{
	const uint32_t frame = add_frame(code, code->frames.items[host].offset, function);
	code->frames.items[frame].rounded = code->frames.items[host].rounded;
	*map_at(&code->host_frames, frame) = host;
}

uint32_t code_rounded_frame(struct code *code, uint32_t frame, uint64_t page_bytes)
{
	const struct frame exact = code->frames.items[frame];
	const uint64_t inlined = map_get(&code->inlined_frames, frame);
	const uint32_t first = (uint32_t)(inlined >> 32);
	const uint32_t count = (uint32_t)inlined;
	uint64_t key = hash_number(hash_number(exact.offset / page_bytes) + exact.function);
	for (uint32_t index = 0; index < count; index++)
		key = hash_number(key + code->frames.items[first + index].function);
	uint64_t *known = map_at(&code->rounded_frames, key);
	if (*known)
		return (uint32_t)*known;
	const uint32_t rounded = add_frame(code, exact.offset, exact.function);
	*known = rounded;
	code->frames.items[rounded].rounded = true;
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

static void note_new_names(struct code *code, struct object *object)
{
	object->generation++;
	code->generation++;
}

void code_note_announcement(struct code *code, uint32_t number)
{
	struct object *object = &code->objects.items[number];
	if (object->kind != OBJECT_JIT || ++object->announced_count % CODE_NAMES_PER_ROUND)
		return;
	object->round++;
	note_new_names(code, object);
}

void code_save_symbol(struct code *code, uint32_t object_number, const struct symbol *symbol)
{
	struct object *object = &code->objects.items[object_number];
	if (!object->saved)
		object->saved = saved_symbols_new(object->kind == OBJECT_JIT);
	struct symbol kept = *symbol;
	if (kept.name)
		kept.name = intern_text(code->texts, kept.name);
	kept.source = keep(code, kept.source);
	kept.aliases = keep(code, kept.aliases);
	saved_symbols_add(object->saved, &kept);
	code->has_found_names |= object->was_missing;
	if (names_can_change(object))
		note_new_names(code, object);
}

struct symbol_record code_symbol_record(const struct code *code, uint32_t frame, uint64_t address)
{
	const struct function *function = code_function_of(code, frame);
	const char *symbol = function->symbol ? function->symbol : "";
	return (struct symbol_record){
		.start = address - (code->frames.items[frame].offset - function->start),
		.size = function->size,
		/* The start of a mangled name cannot be decoded. */
		.name = strlen(symbol) > SYMBOL_NAME_LIMIT_BYTES ? function->plain_name : symbol,
		.named = function->symbol != NULL,
		.source = function->source,
		.aliases = function->aliases};
}

void code_refresh(struct code *code)
{
	ARRAY_EACH(number, &code->changing) {
		struct object *object = &code->objects.items[*number];
		if (!object->saved && binary_refresh(object->binary))
			note_new_names(code, object);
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
		const uint32_t function = function_at(code, code_function_of(code, frame)->object,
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
	forget_fixed_frames(&code->objects.items[object]);
	code->has_found_names = true;
}

bool code_name_found(struct code *code)
{
	bool named = false;
	for (uint32_t frame = MARK_COUNT; code->has_found_names && frame < code->frames.count;
	     frame++) {
		const struct function *function = code_function_of(code, frame);
		if (function->symbol || function->size || code->frames.items[frame].rounded ||
		    !code->objects.items[function->object].was_missing ||
		    code_is_pooled(code, frame))
			continue;
		const uint32_t found =
			function_at(code, function->object, code->frames.items[frame].offset);
		named |= found != code->frames.items[frame].function;
		code->frames.items[frame].function = found;
	}
	code->has_found_names = false;
	return named;
}

uint32_t code_inlined_function(struct code *code, uint32_t object, const struct source_place *call)
{
	return intern_function(code, (struct function){.symbol = call->function ?: "[inlined]",
						       .source = call->declared_in,
						       .line = call->declared_at,
						       .start = call->instance,
						       .object = object,
						       .inlined = true});
}

void code_save_call(struct code *code, uint32_t object_number, uint64_t offset,
		    const struct inlined_record *call)
{
	struct object *object = &code->objects.items[object_number];
	object->saved_calls = object->saved_calls ?: saved_calls_new();
	saved_calls_add(object->saved_calls, offset, call);
}

void code_announce_calls(const struct code *code, uint32_t frame, struct record record,
			 void (*tell)(void *context, const struct record *record), void *context)
{
	const uint64_t known = map_get(&code->inlined_frames, frame);
	struct source_place places[MOST_INLINED];
	size_t count = saved_calls_find(code_object_of(code, frame)->saved_calls,
					code->frames.items[frame].offset, places, COUNT_OF(places));
	for (uint32_t left = count ? 0 : (uint32_t)known; left && count < COUNT_OF(places);
	     left--) {
		const struct function *function =
			code_function_of(code, (uint32_t)(known >> 32) + left - 1);
		places[count++] = (struct source_place){.function = function->symbol,
							.declared_in = function->source,
							.declared_at = function->line,
							.instance = function->start};
	}
	for (uint32_t depth = 0; depth < count; depth++) {
		const struct source_place *call = &places[count - 1 - depth];
		record.inlined = (struct inlined_record){record.inlined.address, depth,
							 call->declared_at,      call->instance,
							 call->function,         call->declared_in};
		tell(context, &record);
	}
}

static uint64_t add_inlined_frames(struct code *code, uint32_t host)
{
	const uint32_t first = (uint32_t)code->frames.count;
	const uint32_t object = code_function_of(code, host)->object;
	const uint64_t offset = code->frames.items[host].offset;
	struct source_place places[MOST_INLINED];
	const struct object *home = &code->objects.items[object];
	size_t count = saved_calls_find(home->saved_calls, offset, places, COUNT_OF(places));
	if (!count) {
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
	if (code_object_of(code, frame)->kind != OBJECT_FILE || code_is_pooled(code, frame))
		return 0;
	uint64_t *known = map_at(&code->inlined_frames, frame);
	if (!*known && !code->frames.items[frame].rounded)
		*known = add_inlined_frames(code, frame);
	*first = (uint32_t)(*known >> 32);
	return (uint32_t)*known;
}
