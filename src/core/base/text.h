/* Text from a target or a file may hold any bytes. These make it safe to show. */
#pragma once

#include "core/base/buffer.h"

/* Appends `text` as valid UTF-8 with nothing in it that a terminal would obey. Stray bytes and
 * controls become \x1b, direction marks \u202e. With `ascii`, so does all beyond ASCII. */
void text_append_safe(struct buffer *out, const char *text, bool ascii);

/* Appends `text` made safe, and then with each byte of `special` replaced by the escape at the same
 * index. */
void text_append_escaped(struct buffer *out, const char *text, const char *special,
			 const char *const *escapes);

/* Decodes the character at `text`. Returns its length, or 0 at the end and at invalid UTF-8. */
size_t text_decode(const char *text, uint32_t *character);

/* Appends a character as UTF-8; nothing for 0. */
void text_append_character(struct buffer *out, uint32_t character);

/* Terminal columns, whatever the locale. */
size_t text_character_width(uint32_t character);
size_t text_width(const char *safe_text);

/* The length in bytes of the longest start of `safe_text` that fits in `columns`. */
size_t text_fit(const char *safe_text, size_t columns);

/* Appends `text`, made safe, and spaces up to `columns`. A longer text is kept whole. */
void text_append_padded(struct buffer *out, const char *text, size_t columns);

/* Appends `text` made safe and wrapped at `columns`; lines after the first are indented. */
void text_append_wrapped(struct buffer *out, const char *text, size_t indent, size_t columns);

bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
const char *text_file_name(const char *path);

/* A short formatted text, returned by value like a struct label. A longer one is cut. */
struct sentence {
	char text[400];
};

PRINTF_LIKE(1) struct sentence sentence_of(const char *format, ...);

/* Finds what a mistyped word was meant to be. Set `typed`, then offer each candidate. */
struct suggestion {
	const char *typed;
	const char *nearest; /* NULL while nothing is near. */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
