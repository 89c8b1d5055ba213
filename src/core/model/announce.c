#include "core/model/announce.h"

#include "core/model/code/parts.h"

static void emit(struct profile *profile, int32_t pid, struct record record)
{
	record.time_ns = profile->run.start_ns + profile->duration_ns;
	record.pid = record.tid = pid;
	profile->on_symbol(profile->on_symbol_context, &record);
}

static void announce_function(struct profile *profile, struct frame frame, int32_t pid,
			      uint64_t address)
{
	struct code *code = &profile->code;
	const struct function *function = &code->functions.items[frame.function];
	struct object *object = &code->objects.items[function->object];
	uint64_t *announced = map_at(&code->announced,
				     hash_number(function->start) +
					     map_pair(object->announce_round, function->object));
	if (*announced == frame.function)
		return;
	*announced = frame.function;
	const char *symbol = function->symbol ?: "";
	struct record record = record_of(RECORD_SYMBOL, 0);
	record.symbol = (struct symbol_record){
		.start = address - (frame.offset - function->start),
		.size = function->size,
		/* The start of a mangled name cannot be decoded. */
		.name = strlen(symbol) > SYMBOL_NAME_LIMIT_BYTES ? function->plain_name : symbol,
		.named = function->symbol != NULL,
		.source = function->source,
		.aliases = function->aliases};
	emit(profile, pid, record);
	if (object_traits(object)->per_process &&
	    ++object->announced_count % CODE_NAMES_PER_ROUND == 0) {
		object->announce_round++;
		code_note_changed_names(code, object);
	}
}

/* With these in it, a recording shows its inlined functions without the binary. */
static void announce_calls(struct profile *profile, uint32_t frame, int32_t pid, uint64_t address)
{
	uint32_t first = 0;
	const uint32_t count = code_inlined_frames(&profile->code, frame, &first);
	struct record record = record_of(RECORD_INLINED, 0);
	for (uint32_t depth = 0; depth < count; depth++) {
		const struct function *call = code_function_of(&profile->code, first + depth);
		record.inlined = (struct inlined_record){address,     depth,        call->line,
							 call->start, call->symbol, call->source};
		emit(profile, pid, record);
	}
}

void announce_frame(struct profile *profile, uint32_t frame, int32_t pid, uint64_t address)
{
	if (!profile->on_symbol)
		return;
	if (code_function_of(&profile->code, frame)->size)
		announce_function(profile, profile->code.frames.items[frame], pid, address);
	if (profile->options.inline_frames)
		announce_calls(profile, frame, pid, address);
}
