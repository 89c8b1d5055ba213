#include "core/symbols/elf/aliases.h"

#include <ctype.h>

#include "core/base/short_names.h"
#include "core/symbols/demangle/demangle.h"

enum {
	/* They are saved with the function's name, in one record. */
	LONGEST_LIST_BYTES = 4000,
	LEAST_NAME_COLUMNS = 20,
};

/* False if a clone, a variant or a version of this function is known. */
static bool add_signature(struct aliases *aliases, const char *symbol)
{
	AUTO_FREE char *stem = memory_format("%.*s", (int)symbol_split(symbol).stem_bytes, symbol);
	AUTO_FREE char *signature = symbol_signature(stem);
	const size_t before = aliases->signatures.texts.count;
	intern_text(&aliases->signatures, signature);
	return aliases->signatures.texts.count > before;
}

void aliases_init(struct aliases *aliases, const char *chosen)
{
	*aliases = (struct aliases){.chosen = chosen};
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

void aliases_offer(struct aliases *aliases, const char *symbol, bool weak)
{
	if (!*symbol || strchr(symbol, '\n') || !strcmp(symbol, aliases->chosen) ||
	    is_deliberate(symbol, weak))
		return;
	if (!aliases->signatures.texts.count)
		add_signature(aliases, aliases->chosen);
	if (!add_signature(aliases, symbol))
		return;
	if (aliases->symbols.count + strlen(symbol) < LONGEST_LIST_BYTES)
		buffer_format(&aliases->symbols, "%s\n", symbol);
	else
		aliases->unlisted++;
}

char *aliases_finish(struct aliases *aliases)
{
	if (aliases->unlisted)
		buffer_format(&aliases->symbols, "+%zu\n", aliases->unlisted);
	char *text =
		aliases->symbols.count ? memory_copy_text(buffer_text(&aliases->symbols)) : NULL;
	text_pool_deinit(&aliases->signatures);
	buffer_deinit(&aliases->symbols);
	return text;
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
		const size_t before = seen.texts.count;
		intern_text(&seen, name);
		ARRAY_PUSH(&result.names, seen.texts.count > before ? memory_copy_text(name)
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
