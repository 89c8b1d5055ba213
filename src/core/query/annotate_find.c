#include "core/base/text.h"
#include "core/query/annotate.h"
#include "core/query/functions.h"

enum match {
	MATCH_NONE,
	MATCH_PART, /* Without scopes, parameters or the suffix of a compiler's clone. */
	MATCH_WHOLE,
};

struct search {
	const struct code *code;
	const char *typed;
	enum match best;
	uint32_t found;
	struct suggestion suggestion;
};

static enum match match_name(const struct function *function, const char *name)
{
	if (!strcmp(function->name, name) || (function->symbol && !strcmp(function->symbol, name)))
		return MATCH_WHOLE;
	/* A name within brackets is a template's or a function's parameter. */
	int depth = 0;
	const size_t length = strlen(name);
	for (const char *next = function->name; *next && length; next++) {
		if (!depth && (next == function->name || strchr(": ./", next[-1])) &&
		    !strncmp(next, name, length) && strchr("(<[. @", next[length]))
			return MATCH_PART;
		depth += !!strchr("(<", *next) - (depth && strchr(")>", *next));
	}
	return MATCH_NONE;
}

static void consider(struct search *search, uint32_t id)
{
	const struct function *function = &search->code->functions.items[id];
	enum match match = match_name(function, search->typed);
	const char *at = strrchr(search->typed, '@');
	if (!match && at && !strcmp(at + 1, search->code->objects.items[function->object].name)) {
		AUTO_FREE char *name =
			memory_format("%.*s", (int)(at - search->typed), search->typed);
		match = match_name(function, name);
	}
	if (match > search->best) {
		search->best = match;
		search->found = id;
	}
	suggestion_offer(&search->suggestion, function->name);
}

bool annotate_find(struct queries *queries, const struct selection *selection, const char *name,
		   uint32_t *function, struct error *error)
{
	struct code *code = &queries->profile->code;
	struct search search = {.code = code, .typed = name, .suggestion.typed = name};
	CLEANUP(function_table_deinit) struct function_table table = {0};
	functions_query(queries, selection, &table);
	ARRAY_EACH(row, &table.rows)
		if (row->function >= MARK_COUNT)
			consider(&search, row->function);

	/* Only now is it worth reading debug info for the names of inlined functions. */
	const size_t frame_count = code->frames.count;
	for (uint32_t frame = MARK_COUNT; !search.best && frame < frame_count; frame++) {
		uint32_t first = 0;
		if (code_function_of(code, frame)->inlined)
			continue;
		for (uint32_t left = code_inlined_frames(code, frame, &first); left; left--)
			consider(&search, code->frames.items[first + left - 1].function);
	}
	*function = search.found;
	if (search.best)
		return true;
	if (search.suggestion.nearest)
		return error_set(error, "No sampled function is named '%s'. Did you mean '%s'?",
				 name, search.suggestion.nearest);
	return error_set(error,
			 "No sampled function is named '%s'. `ptop report --view functions` lists "
			 "them.",
			 name);
}
