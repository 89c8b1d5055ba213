#include "core/perfdata/folded_line.h"

#include <math.h>

#include "core/base/text.h"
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

/* Adds digits to the end of `number`, and says how many there were. */
static int take_digits(struct cursor *text, double *number)
{
	int count = 0;
	for (; text->left && *text->next >= '0' && *text->next <= '9'; count++)
		*number = *number * 10 + (cursor_u8(text) - '0');
	return count;
}

static bool take_sign(struct cursor *text, uint8_t sign)
{
	return text->left && *text->next == sign && cursor_u8(text);
}

/* awk and Perl print large sums as 1.5e+06. */
static bool parse_count(struct cursor text, struct folded_line *line)
{
	double number = 0;
	double exponent = 0;
	if (!take_digits(&text, &number))
		return false;
	const int places = take_sign(&text, '.') ? take_digits(&text, &number) : 0;
	if (take_sign(&text, 'e') || take_sign(&text, 'E')) {
		const bool negative = !take_sign(&text, '+') && take_sign(&text, '-');
		if (!take_digits(&text, &exponent))
			return false;
		exponent = negative ? -exponent : exponent;
	}
	exponent -= places;
	number = exponent < 0 ? number / pow(10, -exponent) : number * pow(10, exponent);
	if (text.left || !(number <= (double)FOLDED_COUNT_LIMIT))
		return false;
	line->count = (uint64_t)llround(number);
	line->rounded = fabs(number - (double)line->count) > 0;
	return true;
}

/* Leaves the last word in `text`, and returns what came before. */
static struct cursor split_last_word(struct cursor *text)
{
	size_t split = text->left;
	while (split && !is_blank(text->next[split - 1]))
		split--;
	return trim(cursor_part(text, split));
}

struct folded_line folded_parse(struct cursor text)
{
	/* Files that were joined have a mark in the middle too. */
	const size_t mark_size = strlen(BYTE_ORDER_MARK);
	if (text.left >= mark_size && !memcmp(text.next, BYTE_ORDER_MARK, mark_size))
		cursor_take(&text, mark_size);
	const bool indented = text.left && is_blank(*text.next);
	text = trim(text);
	struct folded_line line = {.kind = FOLDED_BLANK};
	if (!text.left || (*text.next == '#' && !memchr(text.next, ';', text.left)))
		return line;
	line.stack = split_last_word(&text);
	const bool sound = (line.stack.left || indented) && parse_count(text, &line) &&
			   !memchr(line.stack.next, '\0', line.stack.left);
	line.kind = sound ? FOLDED_STACK : FOLDED_MALFORMED;
	text = line.stack;
	line.counted_twice =
		split_last_word(&text).left && parse_count(text, &(struct folded_line){0});
	return line;
}

bool folded_is_root(const char *name)
{
	static const char *const ROOTS[] = {"main",           "_start",   "start",
					    "start_thread",   "clone",    "clone3",
					    "__clone",        "__clone3", "__libc_start_main",
					    "runtime.goexit", "<module>", "<main>",
					    "{main}",         "(root)"};
	const size_t length = strcspn(name, " @");
	for (size_t index = 0; index < COUNT_OF(ROOTS); index++)
		if (strlen(ROOTS[index]) == length && text_starts_with(name, ROOTS[index]))
			return name[length] != ' ' || name[length + 1] == '(' ||
			       name[length + 1] == '-';
	/* Java's and Go's. */
	return text_ends_with(name, "Thread.run") || text_ends_with(name, ".main");
}

bool folded_names_function(const char *name)
{
	/* DTrace's library`function, C++ and Rust, and the marks of async-profiler. */
	static const char *const SIGNS[] = {"`", "::", "_[j]", "_[i]", "_[k]", "_[0]", "_[1]"};
	for (size_t index = 0; index < COUNT_OF(SIGNS); index++)
		if (strstr(name, SIGNS[index]))
			return true;
	/* py-spy writes `function (file.py:line)`. */
	const char *rest = name + strcspn(name, " ");
	return folded_is_root(name) || (text_starts_with(rest, " (") && strstr(rest, ".py"));
}

bool folded_recognise(struct cursor start, bool whole)
{
	size_t stacks = 0;
	size_t others = 0;
	bool nested = false;
	for (struct cursor text; folded_take_line(&start, whole, &text);) {
		const struct folded_line line = folded_parse(text);
		stacks += line.kind == FOLDED_STACK && line.stack.left;
		others += line.kind == FOLDED_MALFORMED;
		nested |=
			line.kind == FOLDED_STACK && memchr(line.stack.next, ';', line.stack.left);
	}
	/* Without one semicolon, only a perfect record tells stacks from prose with numbers. */
	return stacks && (nested ? stacks >= others : !others);
}
