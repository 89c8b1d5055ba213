/* What a piece of text means. The theme turns that into colours which read on light and dark
 * backgrounds alike, so it never has to guess which one the terminal has. */
#pragma once

#include <stdbool.h>

/* A style is one of these, with any of the flags below. */
enum {
	STYLE_PLAIN,
	STYLE_DIM,     /* Labels, rules, and what matters less. */
	STYLE_HEADING, /* Titles and column heads. */
	STYLE_KEY,     /* A key that may be pressed. */
	STYLE_TAB,
	STYLE_ACCENT, /* Bars and sparklines. */
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_KERNEL,
	STYLE_JIT,
	STYLE_MATCH,
	STYLE_HEAT_1, /* From cool to hot. */
	STYLE_HEAT_2,
	STYLE_HEAT_3,
	STYLE_HEAT_4,
	/* Each of the following has this many shades. Those of a page size go from cool to hot. */
	STYLE_SHADES = 4,
	STYLE_PAGE_SMALL = STYLE_HEAT_4 + 1,
	STYLE_PAGE_HUGE = STYLE_PAGE_SMALL + STYLE_SHADES,
	STYLE_PAGE_GIANT = STYLE_PAGE_HUGE + STYLE_SHADES,
	/* Boxes with a background. */
	STYLE_BOX_USER = STYLE_PAGE_GIANT + STYLE_SHADES,
	STYLE_BOX_KERNEL = STYLE_BOX_USER + STYLE_SHADES,
	STYLE_BOX_JIT = STYLE_BOX_KERNEL + STYLE_SHADES,
	STYLE_BOX_GREY = STYLE_BOX_JIT + STYLE_SHADES,
	STYLE_BOX_GREW = STYLE_BOX_GREY + STYLE_SHADES, /* From pale to strong. */
	STYLE_BOX_SHRANK = STYLE_BOX_GREW + STYLE_SHADES,
	STYLE_BOX_MATCH = STYLE_BOX_SHRANK + STYLE_SHADES,
	STYLE_CURSOR,     /* What STYLE_SELECTED looks like. */
	STYLE_CURSOR_BAR, /* A white bar there would run into a white background. */
	STYLE_COUNT,

	STYLE_MASK = 0xff,
	STYLE_BOLD = 0x100,
	STYLE_UNDERLINE = 0x200,
	STYLE_SELECTED = 0x400, /* Under the cursor. */
};

enum {
	COLOUR_DEFAULT = -1
};

struct text_attributes {
	short foreground;
	short background;
	bool bold;
	bool dim;
	bool reverse;
	bool underline;
};

/* `style` has no flags. `colours` is how many the terminal may use: 0 under NO_COLOR. */
struct text_attributes theme_attributes(unsigned style, int colours);
