/* Finds the function at a place in an object, and keeps one entry for each. */
#include <inttypes.h>

#include "core/base/text.h"
#include "core/model/code/parts.h"
#include "core/model/code/saved_symbols.h"

/* As in "[unknown in jit]": an object's own brackets are left out. */
static char *name_within(const char *prefix, const char *object)
{
	const bool bracketed = object[0] == '[' && text_ends_with(object, "]");
	return memory_format("[%s %.*s]", prefix, (int)strlen(object) - 2 * bracketed,
			     object + bracketed);
}

static const char *make_name(struct code *code, const struct function *function)
{
	const char *object = code->objects.items[function->object].name;
	AUTO_FREE char *name = NULL;
	if (function->symbol)
		name = symbol_demangle(function->symbol);
	else if (function->size)
		name = memory_format("%s+0x%" PRIx64, object, function->start);
	else
		name = name_within("unknown in", object);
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
	function.source = code_keep_text(code, function.source);
	for (uint64_t key = key_of(&function);; key++) {
		uint64_t *number = map_at(&code->function_of_key, key);
		if (!*number) {
			if (function.symbol)
				function.symbol = intern_text(code->texts, function.symbol);
			function.aliases = code_keep_text(code, function.aliases);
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

void code_note_new_symbols(struct code *code, uint32_t object)
{
	code->objects.items[object].has_new_symbols = code->has_found_names = true;
}

void code_save_symbol(struct code *code, uint32_t object_number, const struct symbol *symbol)
{
	struct object *object = &code->objects.items[object_number];
	if (!object->saved)
		object->saved = saved_symbols_new(object_traits(object)->per_process);
	struct symbol kept = *symbol;
	if (kept.name)
		kept.name = intern_text(code->texts, kept.name);
	kept.source = code_keep_text(code, kept.source);
	kept.aliases = code_keep_text(code, kept.aliases);
	if (saved_symbols_add(object->saved, &kept))
		code_note_new_symbols(code, object_number);
	code->has_found_names |= object->was_missing;
	if (code_names_can_change(object))
		code_note_changed_names(code, object);
}

static bool find_symbol(const struct code *code, const struct object *object, uint64_t offset,
			struct symbol *symbol)
{
	/* When a missing file or a download turns up, the sender may have swept the earlier frames,
	 * or have no mapping left to name them by. */
	const bool asks_binary =
		!code->names_are_sent || object->was_missing || object->has_new_symbols;
	if (!object->saved || !saved_symbols_find(object->saved, offset, symbol))
		return asks_binary && binary_symbol(object->binary, offset, symbol);
	/* Debug symbols may have been installed since the recording was made. */
	struct symbol local;
	if (!symbol->name && asks_binary && binary_may_name(object->binary, offset) &&
	    binary_symbol(object->binary, offset, &local) && local.start == symbol->start)
		*symbol = (struct symbol){symbol->start, symbol->size, local.name, local.source,
					  local.aliases};
	return true;
}

static uint32_t pooled_function(struct code *code, uint32_t object)
{
	const char *home = code->objects.items[object].name;
	AUTO_FREE char *name = text_starts_with(home, "[pooled ") ? memory_copy_text(home)
								  : name_within("pooled in", home);
	return intern_function(
		code, (struct function){.symbol = name, .start = POOLED_OFFSET, .object = object});
}

uint32_t code_function_at(struct code *code, uint32_t object_number, uint64_t offset)
{
	struct object *object = &code->objects.items[object_number];
	struct function function = {.object = object_number};
	struct symbol symbol;
	if (offset == POOLED_OFFSET)
		return pooled_function(code, object_number);
	if (!find_symbol(code, object, offset, &symbol)) {
		object->was_missing |= !object->saved && binary_is_missing(object->binary);
		return intern_function(code, function);
	}
	function.symbol = symbol.name;
	function.source = symbol.source;
	function.aliases = symbol.aliases;
	function.start = symbol.start;
	function.size = MAX(symbol.size, offset - symbol.start + 1);
	const bool by_start = code_is_fixed(object, symbol.start);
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

uint32_t code_add_named_frame(struct code *code, struct binaries *binaries,
			      const struct named_frame *named)
{
	struct binary *binary = binaries_for_name(binaries, named->kind, named->file);
	const uint32_t object = code_object(code, binary, named->file, KERNEL_PID);
	const struct function function = {
		.symbol = *named->function ? named->function : "[unknown]",
		.source = frame_traits(named->kind)->has_line ? named->file : NULL,
		.line = named->first_line,
		.start = named->first_line,
		.object = object};
	const uint32_t frame = code_add_frame(code, named->line, intern_function(code, function));
	code->frames.items[frame].names_thread = named->names_thread;
	code->objects.items[object].has_frames = true;
	*map_at(&code->named_frames, named->key) = frame;
	return frame;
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
