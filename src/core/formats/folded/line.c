#include "core/formats/folded/line.h"

#include <float.h>
#include <math.h>

#include "core/formats/readers.h"

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

enum {
	SEARCH_BYTES = 512,
	GROUP_DIGITS = 3,
	/* A tool's banner may be longer than a small profile. */
	BANNER_LINES = 40,
};

/* In steps, so that a file with only one kind of line end is not searched whole for the other. */
static size_t line_length(struct cursor text)
{
	for (size_t start = 0; start < text.left; start += SEARCH_BYTES) {
		const uint8_t *from = text.next + start;
		const size_t size = MIN(text.left - start, SEARCH_BYTES);
		const uint8_t *feed = memchr(from, '\n', size);
		const uint8_t *carriage = memchr(from, '\r', feed ? (size_t)(feed - from) : size);
		if (feed || carriage)
			return (size_t)((carriage ? carriage : feed) - text.next);
	}
	return text.left;
}

bool folded_take_line(struct cursor *text, bool whole, struct cursor *line)
{
	const size_t length = line_length(*text);
	const bool ended =
		length < text->left && (text->next[length] == '\n' || length + 1 < text->left);
	if (!text->left || (!ended && !whole))
		return false;
	*line = cursor_part(text, length);
	if (text->left && cursor_u8(text) == '\r' && text->left && *text->next == '\n')
		cursor_u8(text);
	return true;
}

struct decimal {
	double digits;
	int trailing_zeroes;
};

/* Adds digits to the end of `number`, and says how many there were. */
static int take_digits(struct cursor *text, struct decimal *number)
{
	int count = 0;
	for (; text->left && *text->next >= '0' && *text->next <= '9'; count++) {
		const int digit = cursor_u8(text) - '0';
		number->digits = number->digits * 10 + digit;
		number->trailing_zeroes = digit ? 0 : number->trailing_zeroes + 1;
	}
	return count;
}

static bool take_sign(struct cursor *text, uint8_t sign)
{
	return text->left && *text->next == sign && cursor_u8(text);
}

/* Takes each further `,000` of a number whose digits are grouped, and says how many there were. */
static int take_groups(struct cursor *text, struct decimal *number)
{
	for (int count = 0;; count++) {
		struct cursor rest = *text;
		struct decimal longer = *number;
		if (!take_sign(&rest, ',') || take_digits(&rest, &longer) != GROUP_DIGITS)
			return count;
		*text = rest;
		*number = longer;
	}
}

/* awk and Perl print large sums as 1.5e+06, bc prints .5, and in some locales awk prints 0,5. */
static enum folded_kind parse_count(struct cursor text, struct folded_line *line)
{
	struct decimal number = {0};
	const int whole = take_digits(&text, &number);
	const int groups =
		number.digits > 0 && whole <= GROUP_DIGITS ? take_groups(&text, &number) : 0;
	if (groups == 1 && !text.left)
		return FOLDED_AMBIGUOUS;
	const bool has_point = take_sign(&text, '.') || (whole && !groups && take_sign(&text, ','));
	const int places = has_point ? take_digits(&text, &number) : 0;
	struct decimal power = {0};
	if (take_sign(&text, 'e') || take_sign(&text, 'E')) {
		const bool negative = !take_sign(&text, '+') && take_sign(&text, '-');
		if (!take_digits(&text, &power) || power.digits > DBL_MAX_10_EXP)
			return FOLDED_MALFORMED;
		power.digits = negative ? -power.digits : power.digits;
	}
	const int exponent = (int)power.digits - places;
	line->count = !exponent      ? number.digits
		      : exponent < 0 ? number.digits / pow(10, -exponent)
				     : number.digits * pow(10, exponent);
	line->places = line->count > 0 ? MAX(-exponent - number.trailing_zeroes, 0) : 0;
	return text.left || !(whole + places) || isnan(line->count) ? FOLDED_MALFORMED
								    : FOLDED_STACK;
}

/* Leaves the last word in `text`, and returns what came before. */
static inline struct cursor split_last_word(struct cursor *text)
{
	size_t split = text->left;
	while (split && !folded_is_blank(text->next[split - 1]))
		split--;
	return folded_trim(cursor_part(text, split));
}

/* A thread's name may start with # too. */
static bool is_comment(struct cursor text)
{
	if (*text.next == '#')
		return !memchr(text.next, ';', text.left) || folded_is_blank(text.next[1]) ||
		       text.next[1] == '#';
	return cursor_starts_with(text, "// ");
}

struct folded_line folded_parse(struct cursor text)
{
	/* Files that were joined have a mark in the middle too. */
	if (cursor_starts_with(text, BYTE_ORDER_MARK))
		cursor_take(&text, strlen(BYTE_ORDER_MARK));
	const bool indented = text.left && folded_is_blank(*text.next);
	text = folded_trim(text);
	struct folded_line line = {.kind = FOLDED_BLANK};
	if (!text.left || is_comment(text))
		return line;
	line.stack = split_last_word(&text);
	const bool has_stack =
		(line.stack.left || indented) && !memchr(line.stack.next, '\0', line.stack.left);
	line.kind = has_stack ? parse_count(text, &line) : FOLDED_MALFORMED;
	return line;
}

const uint8_t *folded_name_end(struct cursor stack)
{
	size_t open = 0;
	for (size_t at = 0; at < stack.left; at++) {
		const uint8_t byte = stack.next[at];
		open += byte == '[';
		open -= open && byte == ']';
		if (byte == ';' && !(open && at + 1 < stack.left && stack.next[at + 1] == ' '))
			return stack.next + at;
	}
	return NULL;
}

bool folded_drop_first_count(struct folded_line *line)
{
	struct cursor word = line->stack;
	const struct cursor rest = split_last_word(&word);
	if (!rest.left || parse_count(word, &(struct folded_line){0}) != FOLDED_STACK)
		return false;
	line->stack = rest;
	return true;
}

bool folded_recognise(struct cursor start, bool whole)
{
	size_t stacks = 0;
	size_t others = 0;
	bool nested = false;
	bool unlike_prose = false;
	for (struct cursor text; folded_take_line(&start, whole, &text);) {
		const struct folded_line line = folded_parse(text);
		others += line.kind == FOLDED_MALFORMED;
		if (line.kind == FOLDED_MALFORMED || !line.stack.left)
			continue;
		stacks++;
		nested |= folded_is_nested(&line);
		unlike_prose |= folded_is_nested(&line) &&
				!memmem(line.stack.next, line.stack.left, "; ", 2);
	}
	/* With no semicolon anywhere, every line must parse, or this may be prose with numbers. */
	return stacks && others <= (nested ? stacks : 0) + (unlike_prose ? BANNER_LINES : 0);
}
