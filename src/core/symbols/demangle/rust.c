/* libiberty decodes Rust's v0 names. In the older ones it knows no letter beyond ASCII. */
#include <ctype.h>

#include "core/base/text.h"
#include "core/symbols/demangle/demanglers.h"

#define HEX_DIGITS "0123456789abcdef"

enum {
	HASH_DIGITS = 16,
	LAST_CHARACTER = 0x10ffff
};

struct segment {
	const char *text;
	size_t size;
};

/* Takes a length and that many bytes. */
static bool take_segment(const char **next, struct segment *segment)
{
	char *text = NULL;
	if (!isdigit((uint8_t) * *next))
		return false;
	const size_t size = strtoul(*next, &text, 10);
	if (!size || strnlen(text, MIN(size, DEMANGLED_LIMIT_BYTES)) < size)
		return false;
	*segment = (struct segment){text, size};
	*next = text + size;
	return true;
}

size_t demangle_rust_legacy_bytes(const char *symbol)
{
	if (!text_starts_with(symbol, "_ZN"))
		return 0;
	const char *next = symbol + strlen("_ZN");
	struct segment last = {0};
	size_t count = 0;
	while (take_segment(&next, &last))
		count++;
	const bool hashed = count > 1 && last.size == 1 + HASH_DIGITS && *last.text == 'h' &&
			    strspn(last.text + 1, HEX_DIGITS) == HASH_DIGITS;
	return hashed && *next == 'E' && strchr(".@", next[1]) ? (size_t)(next + 1 - symbol) : 0;
}

/* Decodes `$LT$` or `$u4e2d$`. Returns its length, or 0 if it is neither. */
static size_t append_escape(struct buffer *out, const char *text, size_t size)
{
	static const char *const NAMED[] = {"@$SP$", "*$BP$", "&$RF$", "<$LT$",
					    ">$GT$", "($LP$", ")$RP$", ",$C$"};
	for (size_t index = 0; index < COUNT_OF(NAMED); index++) {
		const char *escape = NAMED[index] + 1;
		if (strlen(escape) <= size && text_starts_with(text, escape)) {
			buffer_append(out, NAMED[index], 1);
			return strlen(escape);
		}
	}
	const size_t digits = text[1] == 'u' ? strspn(text + 2, HEX_DIGITS) : 0;
	const unsigned long character = digits ? strtoul(text + 2, NULL, 16) : 0;
	if (!character || character > LAST_CHARACTER || digits + 3 > size ||
	    text[2 + digits] != '$')
		return 0;
	text_append_character(out, (uint32_t)character);
	return digits + 3;
}

static void append_segment(struct buffer *out, struct segment segment)
{
	/* An underscore stands before an escape that would start the segment. */
	for (size_t at = text_starts_with(segment.text, "_$"); at < segment.size;) {
		const char *text = segment.text + at;
		const size_t left = segment.size - at;
		size_t used = *text == '$' ? append_escape(out, text, left) : 0;
		if (!used) {
			/* rustc writes a dot for each `:`, and for the `-` of an arrow. */
			const bool is_arrow = left > 4 && text_starts_with(text, ".$GT$");
			used = left > 1 && text_starts_with(text, "..") ? 2 : 1;
			buffer_append(out, used == 2 ? "::" : is_arrow ? "-" : text, used);
		}
		at += used;
	}
}

static int print_v0(void *stem, demangle_callbackref append, void *output)
{
	return rust_demangle_callback(*(const char **)stem, DMGL_NO_OPTS, append, output);
}

bool demangle_rust(const char *stem, struct buffer *out)
{
	if (!text_starts_with(stem, "_ZN"))
		return demangle_print(print_v0, (void *)&stem, out);
	const char *next = stem + strlen("_ZN");
	/* The last segment is the hash. */
	for (struct segment segment; take_segment(&next, &segment) && *next != 'E';) {
		buffer_append_text(out, out->count ? "::" : "");
		append_segment(out, segment);
	}
	return out->count;
}
