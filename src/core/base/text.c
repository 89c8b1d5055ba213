#include "core/base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

struct sentence sentence_of(const char *format, ...)
{
	struct sentence sentence;
	FORMAT_INTO(sentence.text, format);
	return sentence;
}

size_t text_decode(const char *text, uint32_t *character)
{
	static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
	const uint8_t *bytes = (const uint8_t *)text;
	*character = bytes[0];
	if (bytes[0] < 0x80)
		return bytes[0] != 0;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	const size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t value = bytes[0] & (0x7fU >> length);
	for (size_t index = 1; index < length; index++) {
		if ((bytes[index] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[index] & 0x3f);
	}
	if (value < SMALLEST[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*character = value;
	return length;
}

/* Also line separators, direction marks, and the two characters that XML forbids. */
static bool is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x61c ||
	       character == 0x200e || character == 0x200f ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069) || character == 0xfffe ||
	       character == 0xffff;
}

void text_append_safe(struct buffer *out, const char *text, bool ascii)
{
	for (;;) {
		const char *plain = text;
		while (*text >= ' ' && *text <= '~')
			text++;
		buffer_append(out, plain, (size_t)(text - plain));
		if (!*text)
			return;
		uint32_t character = 0;
		const size_t length = text_decode(text, &character);
		if (length <= 1)
			buffer_format(out, "\\x%02x", character);
		else if (ascii || is_control(character))
			buffer_format(out, "\\u%04x", character);
		else
			buffer_append(out, text, length);
		text += MAX(length, 1);
	}
}

static locale_t unicode_locale;

static void load_unicode_locale(void)
{
	unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

size_t text_character_width(uint32_t character)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (character < 0x80)
		return 1;
	pthread_once(&once, load_unicode_locale);
	locale_t before = uselocale(unicode_locale);
	const int width = wcwidth((wchar_t)character);
	uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

static size_t measure(const char *text, size_t limit, size_t *columns)
{
	size_t used = 0;
	while (used < limit && text[used] >= ' ' && text[used] <= '~')
		used++;
	*columns = used;
	uint32_t character = 0;
	for (size_t length; (length = text_decode(text + used, &character)); used += length) {
		const size_t width = text_character_width(character);
		if (*columns + width > limit)
			break;
		*columns += width;
	}
	return used;
}

size_t text_width(const char *safe_text)
{
	size_t columns = 0;
	measure(safe_text, SIZE_MAX, &columns);
	return columns;
}

size_t text_fit(const char *safe_text, size_t columns)
{
	size_t used = 0;
	return measure(safe_text, columns, &used);
}

void text_append_escaped(struct buffer *out, const char *text, const char *special,
			 const char *const *escapes)
{
	const size_t start = out->count;
	text_append_safe(out, text, false);
	const char *first = strpbrk(buffer_text(out) + start, special);
	if (!first)
		return;
	AUTO_FREE char *copy = memory_copy_text(first);
	out->count -= strlen(copy);
	for (const char *rest = copy; *rest;) {
		const size_t plain = strcspn(rest, special);
		buffer_append(out, rest, plain);
		rest += plain;
		if (*rest)
			buffer_append_text(out, escapes[strchr(special, *rest++) - special]);
	}
}

void text_append_padded(struct buffer *out, const char *text, size_t columns)
{
	const size_t start = out->count;
	text_append_safe(out, text, false);
	const size_t width = text_width(buffer_text(out) + start);
	buffer_append_spaces(out, columns - MIN(columns, width));
}

void text_append_wrapped(struct buffer *out, const char *text, size_t indent, size_t columns)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	text_append_safe(&safe, text, false);
	for (const char *rest = buffer_text(&safe); *rest;) {
		size_t length = text_fit(rest, columns > indent ? columns - indent : 1);
		if (rest[length] && rest[length] != ' ') {
			const char *space = memrchr(rest, ' ', length);
			length = space && space > rest ? (size_t)(space - rest)
						       : length + strcspn(rest + length, " ");
		}
		buffer_append(out, rest, length);
		rest += length + strspn(rest + length, " ");
		if (*rest)
			buffer_format(out, "\n%*s", (int)indent, "");
	}
}

bool text_starts_with(const char *text, const char *start)
{
	return !*start || (*text == *start && strncmp(text, start, strlen(start)) == 0);
}

bool text_ends_with(const char *text, const char *end)
{
	const size_t length = strlen(text);
	return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

const char *text_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash && slash[1] ? slash + 1 : path;
}

enum {
	LONGEST_WORD = 63
};

/* Edits between two words, with a swap of neighbours counted as one. */
static size_t edit_distance(const char *from, const char *to)
{
	const size_t from_length = strnlen(from, LONGEST_WORD);
	const size_t to_length = strnlen(to, LONGEST_WORD);
	uint8_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
	for (size_t row = 0; row <= from_length; row++) {
		for (size_t column = 0; column <= to_length; column++) {
			if (!row || !column) {
				edits[row][column] = (uint8_t)(row + column);
				continue;
			}
			const bool differs =
				tolower((uint8_t)from[row - 1]) != tolower((uint8_t)to[column - 1]);
			int best = MIN(edits[row - 1][column], edits[row][column - 1]) + 1;
			best = MIN(best, edits[row - 1][column - 1] + differs);
			if (row > 1 && column > 1 && from[row - 1] == to[column - 2] &&
			    from[row - 2] == to[column - 1])
				best = MIN(best, edits[row - 2][column - 2] + 1);
			edits[row][column] = (uint8_t)best;
		}
	}
	return edits[from_length][to_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	const size_t length = strlen(suggestion->typed);
	size_t distance = edit_distance(suggestion->typed, candidate);
	if (length >= 3 && text_starts_with(candidate, suggestion->typed))
		distance = MIN(distance, 2);
	if (distance > 1 + length / 3 || (suggestion->nearest && distance >= suggestion->distance))
		return;
	suggestion->nearest = candidate;
	suggestion->distance = distance;
}

void text_append_character(struct buffer *out, uint32_t character)
{
	static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
	if (!character)
		return;
	int rest = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	ARRAY_PUSH(out, (uint8_t)(LEADS[rest] | character >> (6 * rest)));
	while (rest--)
		ARRAY_PUSH(out, (uint8_t)(0x80 | (character >> (6 * rest) & 0x3f)));
}
