#include "ui/widgets/canvas.h"

#include <uchar.h>

#include "core/base/text.h"

#define ELLIPSIS U'…'

/* Each glyph is followed by what stands for it in ASCII. */
static const char32_t STAND_INS[] = U"·.…~─-━=│|┃#┌+┐+└+┘+├+┤+┬+┴+┼+╭+╮+╰+╯+░:▒+▓*█#"
				    U"▁_▂.▃,▄-▅=▆+▇*▏|▎|▍|▌|▋#▊#▉#▕|▐|▀\"▸>▶>◂<◀<▾v▼v▴^▲^"
				    U"→>←<↑^↓v›>‹<●*○o•*■#□o◆*×x✓+✗x≈~≥>≤<±~µu−-–-—-‖=⋮:⋯~"
				    U"‘'’'“\"”\"Δd╌-┄-┊:";

static uint32_t stand_in(uint32_t character)
{
	for (const char32_t *pair = STAND_INS; *pair; pair += 2)
		if (pair[0] == character)
			return pair[1];
	return 0;
}

struct area canvas_start(struct canvas *canvas, int width, int height)
{
	canvas->width = MAX(width, 0);
	canvas->height = MAX(height, 0);
	canvas->buttons.count = 0;
	const size_t count = (size_t)canvas->width * (size_t)canvas->height;
	canvas->cells = memory_resize(canvas->cells, count + 1, sizeof *canvas->cells);
	for (size_t index = 0; index < count; index++)
		canvas->cells[index] = (struct cell){.character = ' '};
	return (struct area){.canvas = canvas, .width = canvas->width, .height = canvas->height};
}

void canvas_deinit(struct canvas *canvas)
{
	free(canvas->cells);
	buffer_deinit(&canvas->safe);
	short_names_deinit(&canvas->names);
	ARRAY_FREE(&canvas->name_fields);
	ARRAY_FREE(&canvas->buttons);
	*canvas = (struct canvas){0};
}

void canvas_add_button(struct area line, int end_x, uint32_t key)
{
	line.width = end_x - line.x;
	ARRAY_PUSH(&line.canvas->buttons, (struct button){line, key});
}

uint32_t canvas_key_at(const struct canvas *canvas, int x, int y)
{
	ARRAY_EACH(button, &canvas->buttons)
		if (area_holds(button->area, x, y))
			return button->key;
	return 0;
}

static int clamp(int wanted, int room)
{
	return MAX(0, MIN(wanted, room));
}

struct area area_take_top(struct area *area, int rows)
{
	struct area part = *area;
	part.height = clamp(rows, area->height);
	area->y += part.height;
	area->height -= part.height;
	return part;
}

struct area area_take_bottom(struct area *area, int rows)
{
	struct area part = *area;
	*area = area_take_top(&part, area->height - clamp(rows, area->height));
	return part;
}

struct area area_take_left(struct area *area, int columns)
{
	struct area part = *area;
	part.width = clamp(columns, area->width);
	area->x += part.width;
	area->width -= part.width;
	return part;
}

struct area area_take_right(struct area *area, int columns)
{
	struct area part = *area;
	*area = area_take_left(&part, area->width - clamp(columns, area->width));
	return part;
}

struct area area_row(struct area area, int row)
{
	area_take_top(&area, row);
	return area_take_top(&area, row >= 0);
}

struct area area_inset(struct area area, int left, int right)
{
	area_take_left(&area, left);
	area_take_right(&area, right);
	return area;
}

bool area_holds(struct area area, int x, int y)
{
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

/* NULL off the canvas, where an area that was kept over a resize may lie. */
static struct cell *cell_at(const struct canvas *canvas, int x, int y)
{
	const bool inside = x >= 0 && y >= 0 && x < canvas->width && y < canvas->height;
	return inside ? &canvas->cells[y * canvas->width + x] : NULL;
}

void area_add_flags(struct area area, unsigned flags)
{
	for (int y = area.y; y < area.y + area.height; y++) {
		for (int x = area.x; x < area.x + area.width; x++) {
			struct cell *cell = cell_at(area.canvas, x, y);
			if (cell)
				cell->style |= flags;
		}
	}
}

/* Half of a wide character cannot be shown, so drawing over one half blanks the other. */
static void erase_cell(struct canvas *canvas, int x, int y)
{
	struct cell *cell = cell_at(canvas, x, y);
	struct cell *next = cell_at(canvas, x + 1, y);
	if (next && !next->character)
		next->character = ' ';
	if (cell && !cell->character && x > 0)
		cell[-1] = (struct cell){.character = ' ', .style = cell[-1].style};
}

static void put_character(struct area *line, unsigned style, uint32_t character, int width)
{
	const struct area place = area_take_left(line, width);
	if (!place.height || place.width < width)
		return;
	for (int x = place.x; x < place.x + width; x++)
		erase_cell(place.canvas, x, place.y);
	for (int x = place.x; x < place.x + width; x++) {
		struct cell *cell = cell_at(place.canvas, x, place.y);
		if (cell)
			*cell = (struct cell){.character = x == place.x ? character : 0,
					      .style = style | place.flags};
	}
}

/* The text as this canvas shows it, until the next call. */
static const char *make_safe(struct canvas *canvas, const char *text)
{
	canvas->safe.count = 0;
	if (!canvas->ascii) {
		text_append_safe(&canvas->safe, text, false);
		return buffer_text(&canvas->safe);
	}
	while (*text) {
		uint32_t character = 0;
		const size_t decoded = text_decode(text, &character);
		char one[5] = {0};
		if (text_starts_with(text, "· ") && canvas->safe.count &&
		    *ARRAY_LAST(&canvas->safe) == ' ')
			one[0] = '-'; /* Between words. */
		else if (decoded > 1 && stand_in(character))
			one[0] = (char)stand_in(character);
		else
			memcpy(one, text, MAX(decoded, 1));
		text_append_safe(&canvas->safe, one, true);
		text += MAX(decoded, 1);
	}
	return buffer_text(&canvas->safe);
}

int draw_width(struct area area, const char *text)
{
	return (int)MIN(text_width(make_safe(area.canvas, text)), INT16_MAX);
}

void draw_text(struct area *line, unsigned style, const char *text)
{
	if (!line->width)
		return;
	const char *safe = make_safe(line->canvas, text);
	const bool cut = safe[text_fit(safe, (size_t)line->width)];
	const char *end = safe + text_fit(safe, (size_t)(line->width - cut));
	struct cell *last = NULL;
	while (safe < end) {
		uint32_t character = 0;
		safe += text_decode(safe, &character);
		const int width = (int)text_character_width(character);
		if (width) {
			last = line->height ? cell_at(line->canvas, line->x, line->y) : NULL;
			put_character(line, style, character, width);
		} else if (last) {
			last->combining = character;
		}
	}
	if (cut)
		put_character(line, style, line->canvas->ascii ? stand_in(ELLIPSIS) : ELLIPSIS, 1);
}

void draw_format(struct area *line, unsigned style, const char *format, ...)
{
	char text[2048];
	FORMAT_INTO(text, format);
	draw_text(line, style, text);
}

void draw_line(struct area line, unsigned style, const char *format, ...)
{
	char text[2048];
	FORMAT_INTO(text, format);
	draw_text(&line, style, text);
}

void draw_repeat(struct area *line, int columns, unsigned style, const char *glyph)
{
	struct area field = area_take_left(line, columns);
	uint32_t character = 0;
	if (!field.width || !text_decode(make_safe(field.canvas, glyph), &character))
		return;
	while (field.width)
		put_character(&field, style, character, 1);
}

void draw_gap(struct area *line, int columns)
{
	draw_repeat(line, columns, STYLE_PLAIN, " ");
}

void draw_left(struct area *line, int columns, unsigned style, const char *text)
{
	struct area field = area_take_left(line, columns);
	draw_text(&field, style, text);
	draw_repeat(&field, field.width, style & ~(unsigned)STYLE_UNDERLINE, " ");
}

void draw_right(struct area *line, int columns, unsigned style, const char *text)
{
	struct area field = area_take_left(line, columns);
	draw_at_end(&field, style, text);
	draw_repeat(&field, field.width, style & ~(unsigned)STYLE_UNDERLINE, " ");
}

void draw_at_end(struct area *line, unsigned style, const char *text)
{
	if (!line->width)
		return;
	struct area field = area_take_right(line, draw_width(*line, text));
	draw_text(&field, style, text);
}

void draw_name(struct area *line, int columns, unsigned style, const char *name)
{
	struct area rest = *line;
	const struct area field = area_take_left(&rest, columns);
	draw_left(line, columns, style, "");
	if (!field.width || !field.height)
		return;
	short_names_add(&field.canvas->names, make_safe(field.canvas, name), (size_t)field.width);
	ARRAY_PUSH(&field.canvas->name_fields, field);
}

void canvas_add_hidden_name(struct canvas *canvas, int columns, const char *name)
{
	short_names_add(&canvas->names, make_safe(canvas, name), (size_t)MAX(columns, 1));
	ARRAY_PUSH(&canvas->name_fields, (struct area){.canvas = canvas});
}

void canvas_draw_names(struct canvas *canvas)
{
	short_names_fit(&canvas->names);
	for (size_t index = 0; index < canvas->name_fields.count; index++) {
		struct area field = canvas->name_fields.items[index];
		/* Its row may have been highlighted since. */
		const struct cell *first = cell_at(canvas, field.x, field.y);
		if (first)
			draw_text(&field, first->style, short_names_text(&canvas->names, index));
	}
	short_names_deinit(&canvas->names);
	canvas->name_fields.count = 0;
}
