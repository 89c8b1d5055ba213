/* The names of functions that go into a recording, and those that come out of one. */
#include "core/model/code/parts.h"
#include "core/model/code/saved_symbols.h"

void code_note_announcement(struct code *code, uint32_t number)
{
	struct object *object = &code->objects.items[number];
	if (!object_traits(object)->per_process || ++object->announced_count % CODE_NAMES_PER_ROUND)
		return;
	object->announce_round++;
	code_note_changed_names(code, object);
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
