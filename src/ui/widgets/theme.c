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

static struct text_attributes shaded_attributes(unsigned style, int colours)
{
	const unsigned family = (style - STYLE_PAGE_SMALL) / STYLE_SHADES;
	const unsigned shade = (style - STYLE_PAGE_SMALL) % STYLE_SHADES;
	struct text_attributes shown = {.foreground = NONE, .background = NONE};
	shown.underline = colours < 8 && style >= STYLE_BOX_USER;
	if (colours < 8)
		return shown;
	shown.foreground = SHADED[family].of_8;
	if (colours >= 256)
		shown.foreground = SHADED[family].of_256[shade];
	if (style >= STYLE_BOX_USER) {
		shown.background = shown.foreground;
		shown.foreground = colours >= 256 ? INK : BLACK;
	}
	return shown;
}

struct text_attributes theme_attributes(unsigned style, int colours)
{
	const bool bar = style == STYLE_CURSOR_BAR;
	if (style >= STYLE_CURSOR && colours >= 256)
		return (struct text_attributes){.foreground = bar ? 81 : PAPER, .background = 25};
	if (style >= STYLE_CURSOR && colours >= 8)
		return (struct text_attributes){
			.foreground = bar ? CYAN : WHITE, .background = BLUE, .bold = !bar};
	if (style >= STYLE_CURSOR)
		return (struct text_attributes){
			.foreground = NONE, .background = NONE, .reverse = !bar};
	if (style >= STYLE_PAGE_SMALL)
		return shaded_attributes(style, colours);
	struct text_attributes shown = {
		.foreground = NONE, .background = NONE, .bold = TEXTS[style].bold};
	if (colours >= 256)
		shown.foreground = TEXTS[style].of_256;
	else if (colours >= 8)
		shown.foreground = TEXTS[style].of_8;
	shown.dim = style == STYLE_DIM && colours < 256;
	return shown;
}
