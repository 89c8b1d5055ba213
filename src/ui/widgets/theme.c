#include "ui/widgets/theme.h"

enum {
	NONE = COLOUR_DEFAULT,
	BLACK = 0,
	RED,
	GREEN,
	YELLOW,
	BLUE,
	MAGENTA,
	CYAN,
	WHITE,
	/* These two of the 256 are the same whatever the terminal's palette. */
	INK = 16,
	PAPER = 231,
};

/* Text is in mid tones, which stand out from black and from white. */
static const struct {
	short of_256;
	short of_8;
	bool bold;
} TEXTS[STYLE_PAGE_SMALL] = {
	[STYLE_PLAIN] = {NONE, NONE, false},   [STYLE_DIM] = {244, NONE, false},
	[STYLE_HEADING] = {NONE, NONE, true},  [STYLE_KEY] = {32, CYAN, true},
	[STYLE_TAB] = {32, CYAN, true},        [STYLE_ACCENT] = {32, CYAN, false},
	[STYLE_GOOD] = {35, GREEN, false},     [STYLE_WARNING] = {166, RED, true},
	[STYLE_BAD] = {197, RED, true},        [STYLE_KERNEL] = {134, MAGENTA, false},
	[STYLE_JIT] = {29, GREEN, false},      [STYLE_MATCH] = {163, MAGENTA, true},
	[STYLE_HEAT_1] = {68, CYAN, false},    [STYLE_HEAT_2] = {172, YELLOW, false},
	[STYLE_HEAT_3] = {202, YELLOW, false}, [STYLE_HEAT_4] = {196, RED, false},
};

/* The page sizes, then the backgrounds for black text, in the order of the styles. */
static const struct {
	short of_256[STYLE_SHADES];
	short of_8;
} SHADED[] = {
	{{137, 172, 202, 196}, RED},     {{67, 31, 32, 33}, CYAN},
	{{103, 98, 135, 165}, MAGENTA},  {{222, 215, 221, 216}, YELLOW},
	{{183, 147, 182, 146}, MAGENTA}, {{150, 114, 151, 115}, GREEN},
	{{250, 252, 249, 251}, WHITE},   {{224, 217, 210, 203}, RED},
	{{189, 153, 117, 75}, CYAN},     {{213, 213, 213, 213}, CYAN},
};

static short choose_colour(int colours, short of_256, short of_8)
{
	return (short)(colours >= 256 ? of_256 : colours >= 8 ? of_8 : NONE);
}

struct text_attributes theme_attributes(unsigned style, int colours)
{
	if (style < STYLE_PAGE_SMALL)
		return (struct text_attributes){
			choose_colour(colours, TEXTS[style].of_256, TEXTS[style].of_8), NONE,
			.bold = TEXTS[style].bold, .dim = style == STYLE_DIM && colours < 256};
	const short blue = choose_colour(colours, 25, BLUE);
	if (style == STYLE_CURSOR_BAR)
		return (struct text_attributes){choose_colour(colours, 81, CYAN),
						.background = blue};
	if (style == STYLE_CURSOR)
		return (struct text_attributes){choose_colour(colours, PAPER, WHITE), blue,
						.bold = blue == BLUE, .reverse = blue == NONE};
	const unsigned family = (style - STYLE_PAGE_SMALL) / STYLE_SHADES;
	const unsigned shade = (style - STYLE_PAGE_SMALL) % STYLE_SHADES;
	const short colour =
		choose_colour(colours, SHADED[family].of_256[shade], SHADED[family].of_8);
	if (style < STYLE_BOX_USER)
		return (struct text_attributes){colour, .background = NONE};
	return (struct text_attributes){choose_colour(colours, INK, BLACK), colour,
					.underline = colour == NONE};
}
