/* Formats the part of man(7) that ptop's own manuals use, so that reading them needs no man(1). */
#pragma once

#include "core/base/buffer.h"

/* These bytes in a line's text change the font. */
enum {
	FONT_ROMAN = 1,
	FONT_BOLD,
	FONT_ITALIC
};

struct roff_line {
	size_t start; /* In `text`. Each line ends in NUL. */
	int indent;
	int heading; /* 1 for a section, 2 for a subsection, else 0. */
};

/* All zeroes is an empty page. */
struct roff_page {
	struct buffer text;
	ARRAY(struct roff_line) lines;
	size_t unknown; /* Macros and escapes that were skipped. */
};

/* Appends a manual, filled to this width. */
void roff_format(struct roff_page *page, const char *source, int columns);
void roff_page_deinit(struct roff_page *page);

static inline const char *roff_line_text(const struct roff_page *page, size_t line)
{
	return (const char *)page->text.items + page->lines.items[line].start;
}
