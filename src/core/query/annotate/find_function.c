/* Finds the function that --annotate names. */
#include "core/base/names/name_parts.h"
#include "core/base/names/short_names.h"
#include "core/base/text.h"
#include "core/model/code/labels.h"
#include "core/query/annotate/annotate.h"
#include "core/query/stacks/functions.h"
#include "core/symbols/elf/aliases.h"

enum {
	MOST_CHOICES = 8,
	CHOICE_COLUMNS = 72,
};

enum match {
	MATCH_NONE,
	MATCH_SHORTENED,
	MATCH_SHORTENED_TO_END, /* And it ends alike: `at()` is not `at(int)`, nor `&` `&&`. */
	MATCH_PART,  /* Without scopes, parameters or the suffix of a compiler's clone. */
	MATCH_PLAIN, /* Without what tells it from others, or one of its aliases. */
	MATCH_SHOWN,
};

struct name_match {
	const struct code *code;
	const char *typed;
	enum match best;
	ARRAY(uint32_t) found; /* The busiest first. */
	struct suggestion suggestion;
};

static bool is_part_of(const char *whole, const char *typed)
{
	/* A name within brackets is a template's or a function's parameter. */
	int depth = 0;
	const size_t length = strlen(typed);
	for (const char *next = whole; *next && *next != '@' && length; next++) {
		if (!depth && (next == whole || strchr(": ./", next[-1])) &&
		    !strncmp(next, typed, length) &&
		    (strchr("(<[. @#", next[length]) || text_starts_with(next + length, "::<")))
			return true;
		depth += !!strchr("(<", *next) - (depth && strchr(")>", *next));
	}
	return false;
}

static enum match match_aliases(const struct function *function, const char *typed)
{
	CLEANUP(alias_names_deinit)
	struct alias_names aliases = alias_names_of(function->aliases, function->symbol);
	enum match match = MATCH_NONE;
	ARRAY_EACH(alias, &aliases.names)
		match = MAX(match, !strcmp(*alias, typed)      ? MATCH_PLAIN
				   : is_part_of(*alias, typed) ? MATCH_PART
							       : MATCH_NONE);
	return match;
}

static enum match match_shortened(const char *name, const char *typed)
{
	if (!names_abbreviates(typed, name))
		return MATCH_NONE;
	const char *signs = typed + strlen(typed);
	while (signs > typed && !name_is_word_byte(signs[-1]) && signs[-1] != '.')
		signs--;
	return *signs && text_ends_with(name, signs) ? MATCH_SHORTENED_TO_END : MATCH_SHORTENED;
}

static enum match match_name(const struct function *function, const char *typed)
{
	const size_t length = strlen(function->name);
	if (!strcmp(function->name, typed) || !strcmp(function->name_in_object, typed) ||
	    (function->aliases && text_starts_with(typed, function->name) && typed[length] == '|'))
		return MATCH_SHOWN;
	if (!strcmp(function->plain_name, typed) ||
	    (function->symbol && !strcmp(function->symbol, typed)))
		return MATCH_PLAIN;
	/* Another run may have needed more to tell it apart than this one does. */
	AUTO_FREE char *signature =
		function->symbol && strchr(typed, '(') ? symbol_signature(function->symbol) : NULL;
	if (signature && !strcmp(signature, typed))
		return MATCH_PLAIN;
	const enum match alias = match_aliases(function, typed);
	if (alias || is_part_of(function->name, typed) ||
	    (signature && is_part_of(signature, typed)))
		return MAX(alias, MATCH_PART);
	return match_shortened(function->name, typed);
}

static void add_match(struct name_match *search, uint32_t number, enum match match)
{
	if (match > search->best)
		search->found.count = 0;
	search->best = MAX(search->best, match);
	if (match && match == search->best)
		ARRAY_PUSH(&search->found, number);
}

static void consider(struct name_match *search, uint32_t number)
{
	const struct function *function = &search->code->functions.items[number];
	enum match match = match_name(function, search->typed);
	const char *at = strrchr(search->typed, '@');
	if (at && (!strcmp(at + 1, search->code->objects.items[function->object].name) ||
		   (function->source && !strcmp(at + 1, text_file_name(function->source))))) {
		AUTO_FREE char *name =
			memory_format("%.*s", (int)(at - search->typed), search->typed);
		match = MAX(match, match_name(function, name));
	}
	add_match(search, number, match);
	suggestion_offer(&search->suggestion, function->name);
}

static void consider_inlined(struct name_match *search, struct code *code)
{
	const size_t frame_count = code->frames.count;
	for (uint32_t frame = MARK_COUNT, first = 0; frame < frame_count; frame++)
		if (!code_function_of(code, frame)->inlined)
			code_inlined_frames(code, frame, &first);
	labels_update(code);
	for (uint32_t number = MARK_COUNT; number < code->functions.count; number++)
		if (code->functions.items[number].inlined)
			consider(search, number);
}

/* A function's own code and the places where it is inlined have one name, and are one choice. */
static void drop_repeats(struct name_match *search)
{
	CLEANUP(map_deinit) struct map seen = {0};
	const struct function *functions = search->code->functions.items;
	ARRAY_KEEP_IF(number, &search->found,
		      !(*map_at(&seen, (uintptr_t)functions[*number].name))++);
}

static bool list_choices(const struct name_match *search, struct error *error)
{
	CLEANUP(short_names_deinit) struct short_names names = {0};
	ARRAY_EACH(number, &search->found) {
		const struct function *function = &search->code->functions.items[*number];
		/* The name that was typed is ambiguous, so it is offered with its object. */
		AUTO_FREE char *name =
			strcmp(function->name, search->typed) != 0
				? memory_copy_text(function->name)
				: memory_format("%s@%s", function->name,
						search->code->objects.items[function->object].name);
		short_names_add(&names, name, CHOICE_COLUMNS);
	}
	short_names_fit(&names);
	CLEANUP(buffer_deinit) struct buffer list = {0};
	for (size_t index = 0; index < MIN(search->found.count, MOST_CHOICES); index++)
		buffer_format(&list, "\n  %s", short_names_text(&names, index));
	if (search->found.count > MOST_CHOICES)
		buffer_format(&list, "\n  and %zu more", search->found.count - MOST_CHOICES);
	return error_set(error, "'%.50s' names %zu sampled functions. Give --annotate one of:%s",
			 search->typed, search->found.count, buffer_text(&list));
}

static bool conclude(struct name_match *search, uint32_t *function, struct error *error)
{
	drop_repeats(search);
	if (search->found.count > 1)
		return list_choices(search, error);
	if (search->found.count) {
		*function = search->found.items[0];
		return true;
	}
	if (search->suggestion.nearest)
		return error_set(error, "No sampled function is named '%s'. Did you mean '%s'?",
				 search->typed, search->suggestion.nearest);
	return error_set(error,
			 "No sampled function is named '%s'. `ptop report --view functions` lists "
			 "them.",
			 search->typed);
}

bool annotate_find(struct queries *queries, const struct selection *selection, const char *name,
		   size_t rows_shown, uint32_t *function, struct error *error)
{
	struct code *code = &queries->profile->code;
	struct name_match search = {.code = code, .typed = name, .suggestion.typed = name};
	CLEANUP(function_table_deinit) struct function_table table = {0};
	functions_query(queries, selection, &table);
	ARRAY_EACH(row, &table.rows)
		if (row->function >= MARK_COUNT)
			consider(&search, row->function);
	if (search.best < MATCH_SHOWN) {
		CLEANUP(short_names_deinit)
		struct short_names shown = function_table_short_names(&table, rows_shown);
		for (size_t index = 0; index < shown.all.count; index++)
			if (table.rows.items[index].function >= MARK_COUNT &&
			    !strcmp(short_names_text(&shown, index), name))
				add_match(&search, table.rows.items[index].function, MATCH_SHOWN);
	}
	/* Only now is it worth reading debug info for the names of inlined functions. */
	if (!search.best)
		consider_inlined(&search, code);
	const bool found = conclude(&search, function, error);
	ARRAY_FREE(&search.found);
	return found;
}
