#include "core/symbols/elf/aliases.h"

#include <ctype.h>

#include "core/base/intern.h"
#include "core/base/names/short_names.h"
#include "core/symbols/demangle/demangle.h"

enum {
	/* They are saved with the function's name, in one record. */
	LONGEST_LIST_BYTES = 4000,
	LEAST_NAME_COLUMNS = 20,
};

/* False if the text was there already. */
static bool add_text(struct text_pool *seen, const char *text)
{
	const size_t before = seen->texts.count;
	intern_text(seen, text);
	return seen->texts.count > before;
}

/* False if a clone, a variant or a version of this function is known. */
static bool add_signature(struct text_pool *seen, const char *symbol)
{
	AUTO_FREE char *stem = memory_format("%.*s", (int)symbol_split(symbol).stem_bytes, symbol);
	AUTO_FREE char *signature = symbol_signature(stem);
	return add_text(seen, signature);
}

/* A C library gives a function weak names, reserved ones and those of its older versions. */
static bool is_deliberate(const char *symbol, bool weak)
{
	const char *version = strchr(symbol, '@');
	if (version && version[1] != '@')
		return true;
	return !symbol_split(symbol).mangled &&
	       (weak || (symbol[0] == '_' && (symbol[1] == '_' || isupper((uint8_t)symbol[1]))));
}

char *aliases_list(const char *chosen, const struct alias *others, size_t count)
{
	CLEANUP(text_pool_deinit) struct text_pool seen = {0};
	CLEANUP(buffer_deinit) struct buffer list = {0};
	size_t unlisted = 0;
	for (size_t index = 0; index < count; index++) {
		const char *symbol = others[index].symbol;
		if (!*symbol || strchr(symbol, '\n') || !strcmp(symbol, chosen) ||
		    is_deliberate(symbol, others[index].weak))
			continue;
		if (!seen.texts.count)
			add_signature(&seen, chosen);
		if (!add_signature(&seen, symbol))
			continue;
		if (list.count + strlen(symbol) < LONGEST_LIST_BYTES)
			buffer_format(&list, "%s\n", symbol);
		else
			unlisted++;
	}
	if (unlisted)
		buffer_format(&list, "+%zu\n", unlisted);
	return list.count ? memory_copy_text(buffer_text(&list)) : NULL;
}

struct alias_names alias_names_of(const char *aliases, const char *chosen)
{
	struct alias_names result = {0};
	if (!aliases || !chosen)
		return result;
	CLEANUP(text_pool_deinit) struct text_pool seen = {0};
	AUTO_FREE char *own = symbol_demangle(chosen);
	intern_text(&seen, own);
	AUTO_FREE char *lines = memory_copy_text(aliases);
	char *rest = NULL;
	for (const char *symbol = strtok_r(lines, "\n", &rest); symbol;
	     symbol = strtok_r(NULL, "\n", &rest)) {
		if (*symbol == '+') {
			result.unlisted = strtoul(symbol, NULL, 10);
			continue;
		}
		AUTO_FREE char *name = symbol_demangle(symbol);
		ARRAY_PUSH(&result.names, add_text(&seen, name) ? memory_copy_text(name)
								: symbol_signature(symbol));
	}
	return result;
}

void alias_names_deinit(struct alias_names *names)
{
	ARRAY_EACH(name, &names->names)
		free(*name);
	ARRAY_FREE(&names->names);
}

void aliases_append_note(struct buffer *out, const char *aliases, const char *chosen,
			 size_t columns)
{
	CLEANUP(alias_names_deinit) struct alias_names list = alias_names_of(aliases, chosen);
	if (!list.names.count && !list.unlisted)
		return;
	const size_t shown = MIN(list.names.count, MAX(columns / LEAST_NAME_COLUMNS, 1));
	CLEANUP(short_names_deinit) struct short_names names = {0};
	for (size_t index = 0; index < shown; index++)
		short_names_add(&names, list.names.items[index], columns / shown);
	short_names_fit(&names);
	buffer_append_text(out, " (also ");
	for (size_t index = 0; index < shown; index++)
		buffer_format(out, "%s%s", index ? ", " : "", short_names_text(&names, index));
	if (list.names.count - shown + list.unlisted)
		buffer_format(out, "%s+%zu", shown ? ", " : "",
			      list.names.count - shown + list.unlisted);
	buffer_append_text(out, ")");
}
