#include "ui/widgets/widgets.h"

#include <math.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/symbols/elf/aliases.h"

static double clamp_fraction(double fraction)
{
	return fraction > 0 ? MIN(fraction, 1) : 0;
}

void draw_bar(struct area *line, int columns, unsigned style, double fraction)
{
	static const char *const EIGHTHS[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	struct area field = area_take_left(line, columns);
	const int eighths = (int)lround(clamp_fraction(fraction) * field.width * 8);
	draw_repeat(&field, eighths / 8, style, "█");
	draw_repeat(&field, 1, style, EIGHTHS[eighths % 8]);
	draw_gap(&field, field.width);
}

void draw_sparkline(struct area *line, unsigned style, const double *values, size_t count,
		    double top)
{
	static const char *const HEIGHTS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	for (size_t index = 0; index < count; index++) {
		const double fraction = clamp_fraction(values[index] / top);
		if (isnan(values[index]))
			draw_gap(line, 1);
		else if (fraction > 0)
			draw_repeat(line, 1, style, HEIGHTS[lround(fraction * 7)]);
		else
			draw_repeat(line, 1, STYLE_DIM, HEIGHTS[0]);
	}
}

const char *heat_glyph(int level)
{
	static const char *const GLYPHS[HEAT_LEVELS + 1] = {"·", "░", "▒", "▓", "█"};
	return GLYPHS[level];
}

unsigned style_of_heat(unsigned coolest, int level)
{
	if (!level)
		return STYLE_DIM;
	return coolest == STYLE_PLAIN ? coolest : coolest + (unsigned)level - 1;
}

void draw_heat_legend(struct area *line, const char *label, unsigned coolest)
{
	draw_text(line, STYLE_DIM, label);
	for (int level = 1; level <= HEAT_LEVELS; level++)
		draw_text(line, style_of_heat(coolest, level), heat_glyph(level));
	draw_text(line, STYLE_DIM, " hotter");
}

unsigned style_of_change(double points, bool noise)
{
	if (noise || !(fabs(points) >= 0.05))
		return STYLE_DIM;
	return points > 0 ? STYLE_HEAT_4 : STYLE_ACCENT;
}

void draw_change(struct area *line, int columns, double points, bool noise)
{
	char text[32] = "0.0";
	if (fabs(points) >= 0.05)
		snprintf(text, sizeof text, "%s%+.1f", noise ? "≈" : "", points);
	draw_right(line, columns, style_of_change(points, noise), isnan(points) ? "-" : text);
}

void draw_selected_name(struct area line, const char *name, const char *aliases, const char *symbol)
{
	CLEANUP(buffer_deinit) struct buffer note = {0};
	aliases_append_note(&note, aliases, symbol, (size_t)line.width / 3);
	draw_at_end(&line, STYLE_DIM, buffer_text(&note));
	draw_name(&line, line.width, STYLE_BOLD, name);
}

unsigned style_of_object(enum frame_kind kind)
{
	static const unsigned STYLES[] = {[FRAME_COLOUR_MARK] = STYLE_DIM,
					  [FRAME_COLOUR_USER] = STYLE_PLAIN,
					  [FRAME_COLOUR_KERNEL] = STYLE_KERNEL,
					  [FRAME_COLOUR_RUNTIME] = STYLE_JIT};
	return STYLES[frame_traits(kind)->colour];
}

void draw_rule(struct area *area, const char *title)
{
	struct area line = area_take_top(area, 1);
	if (*title) {
		draw_text(&line, STYLE_DIM, "─ ");
		draw_text(&line, STYLE_HEADING, title);
		draw_gap(&line, 1);
	}
	draw_repeat(&line, line.width, STYLE_DIM, "─");
}

/* Takes the next row off the start of a text, and returns its length in bytes. */
static int take_row(struct area area, const char **rest)
{
	const char *text = *rest;
	size_t length = 0;
	size_t last_space = 0;
	for (int used = 0; text[length] && text[length] != '\n';) {
		uint32_t character = 0;
		const size_t decoded = text_decode(text + length, &character);
		char one[5] = {0};
		memcpy(one, text + length, MAX(decoded, 1));
		/* A number stays with its percent sign. */
		if (character == ' ' && text[length + 1] != '%')
			last_space = length;
		used += character >= ' ' && character <= '~' ? 1 : draw_width(area, one);
		if (used > area.width && length) {
			length = last_space ? last_space : length;
			break;
		}
		length += MAX(decoded, 1);
	}
	text += length + strspn(text + length, " ");
	*rest = text + (*text == '\n');
	return (int)length;
}

int wrapped_rows(struct area area, const char *text)
{
	int rows = 0;
	for (; *text; rows++)
		take_row(area, &text);
	return rows;
}

void draw_wrapped(struct area *area, unsigned style, const char *text)
{
	while (*text && area->height) {
		const struct area line = area_take_top(area, 1);
		const char *row = text;
		const int length = take_row(line, &text);
		draw_line(line, style, "%.*s%s", length, row, *text && !area->height ? " …" : "");
	}
}

void draw_labelled(struct area *area, int label_columns, const char *label, unsigned style,
		   const char *text)
{
	struct area rest = *area;
	draw_line(area_take_left(&rest, label_columns), STYLE_HEADING, "%s", label);
	draw_wrapped(&rest, style, text);
	area_take_top(area, MAX(area->height - rest.height, 1));
}

void draw_empty(struct area area, const char *reason)
{
	enum {
		READABLE_COLUMNS = 64
	};
	const int width = MIN(draw_width(area, reason), READABLE_COLUMNS);
	area_take_left(&area, (area.width - width) / 2);
	area.width = MIN(area.width, width);
	area_take_top(&area, (area.height - wrapped_rows(area, reason)) / 3);
	draw_wrapped(&area, STYLE_PLAIN, reason);
}
