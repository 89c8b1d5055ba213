/* A grid of cells that views draw on, with no terminal behind it.
 * All drawing is clipped to an area, so a view need not check for room. Every text is made safe
 * here. Write "·", "─" or "█" freely: an ASCII canvas puts one ASCII character in their place. */
#pragma once

#include "core/base/names/short_names.h"
#include "ui/widgets/theme.h"

struct cell {
	uint32_t character; /* 0 for the right half of a wide one. */
	uint32_t combining; /* Or 0. */
	unsigned style;
};

/* All zeroes is an empty canvas. */
struct canvas {
	int width;
	int height;
	bool ascii;
	struct cell *cells;
	struct buffer safe;
	struct short_names names; /* Those that wait for canvas_draw_names, and their fields. */
	ARRAY(struct area) name_fields;
	ARRAY(struct button) buttons;
};

/* A rectangle that is used up as it is drawn on. Its sizes are never negative. */
struct area {
	struct canvas *canvas;
	int x;
	int y;
	int width;
	int height;
	unsigned flags; /* Added to the style of all that is drawn in it. */
};

/* A place where a click stands for a key, such as a tab or a hint. */
struct button {
	struct area area;
	uint32_t key;
};

/* Blanks the canvas at this size and returns all of it. */
struct area canvas_start(struct canvas *canvas, int width, int height);
void canvas_deinit(struct canvas *canvas);

/* Makes a button of a line, up to column `end_x`. */
void canvas_add_button(struct area line, int end_x, uint32_t key);
/* The key of the button at this place, or 0. */
uint32_t canvas_key_at(const struct canvas *canvas, int x, int y);

/* Each cuts a part off `area` and returns it: smaller, or empty, if there is less room. */
struct area area_take_top(struct area *area, int rows);
struct area area_take_bottom(struct area *area, int rows);
struct area area_take_left(struct area *area, int columns);
struct area area_take_right(struct area *area, int columns);

/* These leave `area` as it is: one row of it, which may be empty, and all but two margins. */
struct area area_row(struct area area, int row);
struct area area_inset(struct area area, int left, int right);
bool area_holds(struct area area, int x, int y);

/* Adds style flags to what has been drawn there. */
void area_add_flags(struct area area, unsigned flags);

/* These draw at the left of the first row of `line`, and take what they used off it.
 * A text that is cut ends in "…". */
void draw_text(struct area *line, unsigned style, const char *text);
PRINTF_LIKE(3) void draw_format(struct area *line, unsigned style, const char *format, ...);
void draw_repeat(struct area *line, int columns, unsigned style, const char *glyph);
void draw_gap(struct area *line, int columns);

/* For a line that holds nothing else. */
PRINTF_LIKE(3) void draw_line(struct area line, unsigned style, const char *format, ...);

/* A field of exactly `columns`, with the text at its left or its right. */
void draw_left(struct area *line, int columns, unsigned style, const char *text);
void draw_right(struct area *line, int columns, unsigned style, const char *text);

/* A field for a function's name. It stays blank until canvas_draw_names shortens all names at
 * once, so that no two look alike. */
void draw_name(struct area *line, int columns, unsigned style, const char *name);
/* A name that is not drawn, but that those drawn must not look like. */
void canvas_add_hidden_name(struct canvas *canvas, int columns, const char *name);
void canvas_draw_names(struct canvas *canvas);

/* Draws at the right end of `line`, and takes that off. */
void draw_at_end(struct area *line, unsigned style, const char *text);

/* The columns that draw_text would need. */
int draw_width(struct area area, const char *text);
