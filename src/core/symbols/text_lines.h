/* What the parsers of kallsyms and of JIT maps share. */
#pragma once

#include "core/base/cursor.h"

/* Takes the next whole line, without its newline. False if none is left. */
static inline bool text_lines_next(struct cursor *text, struct cursor *line)
{
	const uint8_t *end = text->left ? memchr(text->next, '\n', text->left) : NULL;
	if (!end)
		return false;
	*line = cursor_part(text, (uint64_t)(end - text->next));
	cursor_take(text, 1);
	return true;
}

/* Takes a hexadecimal number, with or without 0x, and the blanks that must follow it. */
static inline bool text_lines_hex(struct cursor *line, uint64_t *number)
{
	if (line->left > 2 && line->next[0] == '0' && (line->next[1] | 0x20) == 'x')
		cursor_take(line, 2);
	size_t digits = 0;
	for (*number = 0; digits < line->left && digits < 16; digits++) {
		const unsigned decimal = line->next[digits] - (unsigned)'0';
		const unsigned letter = (line->next[digits] | 0x20U) - (unsigned)'a';
		if (decimal > 9 && letter > 5)
			break;
		*number = *number << 4 | (decimal <= 9 ? decimal : letter + 10);
	}
	size_t end = digits;
	while (end < line->left && (line->next[end] == ' ' || line->next[end] == '\t'))
		end++;
	cursor_take(line, end);
	return digits && end > digits;
}
