#include "core/symbols/demangle/demangle.h"

#include <setjmp.h>

#include "core/base/text.h"
#include "core/symbols/demangle/demanglers.h"

struct demangled_text {
	struct buffer *text;
	jmp_buf too_long;
};

static void append(const char *piece, size_t size, void *context)
{
	struct demangled_text *output = context;
	if (output->text->count + size > DEMANGLED_LIMIT_BYTES)
		longjmp(output->too_long, 1);
	buffer_append(output->text, piece, size);
}

bool demangle_print(demangle_printer *print, void *input, struct buffer *out)
{
	struct demangled_text output = {.text = out};
	out->count = 0;
	if (setjmp(output.too_long))
		return false;
	return print(input, append, &output) && out->count;
}

/* Go and Java put dots in their names, so in an unmangled one only the compilers' words count. */
static size_t unmangled_stem_bytes(const char *symbol, size_t length)
{
	static const char *const CLONES[] = {"cold",      "part",       "isra",
					     "constprop", "llvm",       "__uniq",
					     "lto_priv",  "localalias", "specialized"};
	const size_t stem = strcspn(symbol, ".@");
	if (stem == length)
		return length;
	const char *word = symbol + stem + 1;
	const size_t word_bytes = strcspn(word, ".@");
	for (size_t index = 0; index < COUNT_OF(CLONES); index++)
		if (strlen(CLONES[index]) == word_bytes && text_starts_with(word, CLONES[index]))
			return stem;
	return word_bytes && strspn(word, "0123456789") == word_bytes ? stem : length;
}

struct symbol_parts symbol_split(const char *symbol)
{
	const size_t length = strcspn(symbol, "@");
	const size_t legacy = demangle_rust_legacy_bytes(symbol);
	struct symbol_parts parts = {.rust = legacy || (text_starts_with(symbol, "_R") &&
							symbol[2] && strchr("CIMNXY", symbol[2]))};
	parts.mangled = parts.rust || text_starts_with(symbol, "_Z");
	parts.stem_bytes = legacy && legacy <= length ? legacy
			   : parts.mangled            ? strcspn(symbol, ".@")
						      : unmangled_stem_bytes(symbol, length);
	parts.suffix_bytes = length - parts.stem_bytes;
	return parts;
}

static char *demangled(const char *symbol, bool with_parameters)
{
	const struct symbol_parts parts = symbol_split(symbol);
	if (!parts.mangled)
		return memory_copy_text(symbol);
	AUTO_FREE char *stem = memory_format("%.*s", (int)parts.stem_bytes, symbol);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!(parts.rust ? demangle_rust(stem, &text) : demangle_cxx(stem, with_parameters, &text)))
		return memory_copy_text(symbol);
	return memory_format("%s%s", buffer_text(&text),
			     symbol + parts.stem_bytes + parts.suffix_bytes);
}

/* Only a debug file spells out a symbol's default version, and a name should not depend on that. */
static char *without_default_version(char *name)
{
	char *version = strstr(name, "@@");
	if (version && version > name && version[2] &&
	    !version[2 + strspn(version + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")])
		*version = '\0';
	return name;
}

char *symbol_demangle(const char *symbol)
{
	return without_default_version(demangled(symbol, false));
}

char *symbol_signature(const char *symbol)
{
	return without_default_version(demangled(symbol, true));
}
