#include "core/model/code/saved_calls.h"

#include "core/base/intern.h"

/* Neighbouring addresses mostly share their chain of calls. */
struct saved_call {
	const char *symbol;
	const char *source;
	uint64_t instance;
	uint32_t line;
	uint32_t outer; /* Counted from 1. */
};

struct saved_calls {
	struct intern_table calls;
	struct map innermost; /* By offset, counted from 1. */
	struct text_pool texts;
};

struct saved_calls *saved_calls_new(void)
{
	return NEW(struct saved_calls);
}

void saved_calls_free(struct saved_calls *saved)
{
	if (!saved)
		return;
	intern_table_deinit(&saved->calls);
	map_deinit(&saved->innermost);
	text_pool_deinit(&saved->texts);
	free(saved);
}

size_t saved_calls_bytes(const struct saved_calls *saved)
{
	return saved ? saved->calls.count * sizeof(struct saved_call) +
			       map_bytes(&saved->calls.numbers) + map_bytes(&saved->innermost) +
			       saved->texts.bytes
		     : 0;
}

void saved_calls_add(struct saved_calls *saved, uint64_t offset, const struct inlined_record *call)
{
	uint64_t *innermost = map_at(&saved->innermost, offset);
	const struct saved_call kept = {
		intern_text(&saved->texts, call->symbol ? call->symbol : ""),
		intern_text(&saved->texts, call->source ? call->source : ""), call->instance,
		call->line, call->depth ? (uint32_t)*innermost : 0};
	*innermost = intern_value(&saved->calls, &kept, sizeof kept) + UINT64_C(1);
}

size_t saved_calls_find(const struct saved_calls *saved, uint64_t offset,
			struct source_place *places, size_t capacity)
{
	size_t count = 0;
	for (uint64_t number = saved ? map_get(&saved->innermost, offset) : 0;
	     number && count < capacity;) {
		const struct saved_call *call =
			(const struct saved_call *)saved->calls.items + number - 1;
		places[count++] = (struct source_place){.function = call->symbol,
							.declared_in = call->source,
							.declared_at = call->line,
							.instance = call->instance};
		number = call->outer;
	}
	return count;
}
