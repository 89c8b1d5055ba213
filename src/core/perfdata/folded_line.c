#include "core/perfdata/folded_line.h"

#include "core/perfdata/formats.h"

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool folded_take_line(struct cursor *text, bool whole, struct cursor *line)
{
	size_t length = 0;
	while (length < text->left && text->next[length] != '\n' && text->next[length] != '\r')
		length++;
	const bool ended =
		length < text->left && (text->next[length] == '\n' || length + 1 < text->left);
	if (!text->left || (!ended && !whole))
		return false;
	*line = cursor_part(text, length);
	if (text->left && cursor_u8(text) == '\r' && text->left && *text->next == '\n')
		cursor_u8(text);
	return true;
}

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

static struct cursor trim(struct cursor text)
{
	while (text.left && is_blank(*text.next))
		cursor_u8(&text);
	while (text.left && is_blank(text.next[text.left - 1]))
		text.left--;
	return text;
}

static bool parse_count(struct cursor digits, struct folded_line *line)
{
	size_t places = 0;
	bool in_fraction = false;
	for (size_t index = 0; digits.left; index++) {
		const uint8_t byte = cursor_u8(&digits);
		if (byte == '.' && index && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (byte < '0' || byte > '9')
			return false;
		if (!in_fraction)
			line->count = line->count * 10 + (uint64_t)(byte - '0');
		else if (!places++)
			line->count += byte >= '5';
		line->rounded |= in_fraction && byte != '0';
		if (line->count > FOLDED_COUNT_LIMIT)
			return false;
	}
	return true;
}

struct folded_line folded_parse(struct cursor text)
{
	/* Files that were joined have a mark in the middle too. */
	const size_t mark_size = strlen(BYTE_ORDER_MARK);
	if (text.left >= mark_size && !memcmp(text.next, BYTE_ORDER_MARK, mark_size))
		cursor_take(&text, mark_size);
	text = trim(text);
	struct folded_line line = {.kind = FOLDED_BLANK};
	if (!text.left || (*text.next == '#' && !memchr(text.next, ';', text.left)))
		return line;
	size_t split = text.left;
	while (split && !is_blank(text.next[split - 1]))
		split--;
	line.stack = trim(cursor_part(&text, split));
	const bool sound = line.stack.left && parse_count(text, &line) &&
			   !memchr(line.stack.next, '\0', line.stack.left);
	line.kind = sound ? FOLDED_STACK : FOLDED_MALFORMED;
	return line;
}

bool folded_recognise(struct cursor start, bool whole)
{
	size_t stacks = 0;
	size_t others = 0;
	bool nested = false;
	for (struct cursor text; folded_take_line(&start, whole, &text);) {
		const struct folded_line line = folded_parse(text);
		stacks += line.kind == FOLDED_STACK;
		others += line.kind == FOLDED_MALFORMED;
		nested |=
			line.kind == FOLDED_STACK && memchr(line.stack.next, ';', line.stack.left);
	}
	/* Without one semicolon, only a perfect record tells stacks from prose with numbers. */
	return stacks && (nested ? stacks >= others : !others);
}
