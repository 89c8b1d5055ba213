/* The syntax of folded stacks: `thread;root;...;leaf COUNT`, one a line. */
#pragma once

#include "core/base/cursor.h"

enum folded_kind {
	FOLDED_STACK,
	FOLDED_BLANK,     /* Or a comment. */
	FOLDED_AMBIGUOUS, /* Its count is like 1,234: a thousand, or a little over one. */
	FOLDED_MALFORMED
};

struct folded_line {
	enum folded_kind kind;
	struct cursor stack; /* Empty where py-spy saw no frame. */
	double count;
	int places; /* How many decimals it takes to write the count. */
};

/* Takes a line and its end, which is LF, CRLF or CR. False, taking nothing, if the line may go on:
 * `whole` says that no more text will come. */
bool folded_take_line(struct cursor *text, bool whole, struct cursor *line);

struct folded_line folded_parse(struct cursor text);

/* Takes a number from the end of the stack, where a differential file has its first count. */
bool folded_drop_first_count(struct folded_line *line);

static inline bool folded_is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

static inline struct cursor folded_trim(struct cursor text)
{
	for (; text.left && folded_is_blank(*text.next); text.left--)
		text.next++;
	while (text.left && folded_is_blank(text.next[text.left - 1]))
		text.left--;
	return text;
}

/* The semicolon that ends the first name, or NULL. Those of Rust's `[u8; 32]` do not. */
const uint8_t *folded_name_end(struct cursor stack);

/* Takes the next name of a stack, without the blanks around it. It may be empty. As a call, this
 * would spend most of its time passing cursors through memory. */
__attribute__((always_inline)) static inline struct cursor folded_take_name(struct cursor *stack)
{
	const uint8_t *end = stack->left ? memchr(stack->next, ';', stack->left) : NULL;
	if (end && end + 1 < stack->next + stack->left && end[1] == ' ')
		end = folded_name_end(*stack);
	const struct cursor name =
		cursor_part(stack, end ? (size_t)(end - stack->next) : stack->left);
	cursor_take(stack, end != NULL);
	return folded_trim(name);
}

static inline bool folded_is_nested(const struct folded_line *line)
{
	return line->stack.left && memchr(line->stack.next, ';', line->stack.left);
}
