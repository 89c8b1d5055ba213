/* Pieces that several views draw. Those that take a `line` use it up from the left. */
#pragma once

#include "core/model/code/code.h"
#include "ui/widgets/canvas.h"

/* `fraction` of `columns`, in eighths of a cell. */
void draw_bar(struct area *line, int columns, unsigned style, double fraction);

/* One cell a value, as high as its share of `top`. NAN leaves a blank. */
void draw_sparkline(struct area *line, unsigned style, const double *values, size_t count,
		    double top);

/* A `top` this many times the largest value keeps sparklines on neighbouring rows apart. */
#define SPARKLINE_HEADROOM (7.0 / 6)

/* Level 0 is "·" for nothing; 1 to HEAT_LEVELS are "░▒▓█". */
enum {
	HEAT_LEVELS = 4
};
const char *heat_glyph(int level);
/* `coolest` is the first of a row of styles from cool to hot, or STYLE_PLAIN for no colour. */
unsigned style_of_heat(unsigned coolest, int level);
void draw_heat_legend(struct area *line, const char *label, unsigned coolest);

enum {
	PERCENT_COLUMNS = 7 /* Of "100.0 %". */
};

/* A change in points at the right of a field: "+3.2", or "≈+0.3" if it may be noise. */
void draw_change(struct area *line, int columns, double points, bool noise);
unsigned style_of_change(double points, bool noise);

/* The selected function's name, and at the right the other functions that share its code. */
void draw_selected_name(struct area line, const char *name, const char *aliases,
			const char *symbol);

/* Tells kernel and JIT code from the rest. */
unsigned style_of_object(enum frame_kind kind);

/* These take whole rows off the top of `area`. */

/* "─ Title ─────". The title may be "". */
void draw_rule(struct area *area, const char *title);

/* Text wrapped at spaces and newlines. If it does not all fit, it ends in "…". */
void draw_wrapped(struct area *area, unsigned style, const char *text);
int wrapped_rows(struct area area, const char *text);

/* A heading in a column of its own, with wrapped text beside it. The heading may be "". */
void draw_labelled(struct area *area, int label_columns, const char *label, unsigned style,
		   const char *text);

/* Says, in the middle of an area, why it is empty. */
void draw_empty(struct area area, const char *reason);
