#include "ui/widgets/table.h"

#include <limits.h>
#include <math.h>

#include "core/base/map.h"
#include "core/base/text.h"
#include "ui/widgets/widgets.h"

enum {
	USUAL_GAP = 2,
	SORT_MARK_COLUMNS = 2,
	LEAST_WIDTH_FOR_BARS = 56,
	/* This many rows on either side decide how wide a column is, and how names are cut. */
	NEARBY_ROWS = 300,
};

#define EACH_FIELD(field, widget)                                                                  \
	for (__auto_type field = (widget)->fields + 1;                                             \
	     (field) < (widget)->fields + TABLE_MOST_FIELDS; (field)++)                            \
		if ((field)->column)

static void place(struct table_widget *widget, const struct column *column,
		  struct screen_place screen)
{
	if (!screen.place || screen.place >= TABLE_MOST_FIELDS)
		return;
	widget->fields[screen.place] = (struct table_field){
		.column = widget->width >= screen.from_width ? column : NULL,
		.heading = screen.heading ?: column->heading ?: "",
		.bar_column = screen.bar_width ? column : NULL,
		.gap = screen.gap,
		.width = screen.width,
		.max_width = INT_MAX,
		.dims_zero = column->type == COLUMN_SHARE,
		.bar_width = widget->width >= LEAST_WIDTH_FOR_BARS ? screen.bar_width : 0};
}

void table_widget_add(struct table_widget *widget, const struct column *columns)
{
	struct table table = widget->table;
	table.columns = columns;
	TABLE_EACH_COLUMN(column, &table)
		place(widget, column, column->screen);
}

struct table_widget table_widget_new(struct table table, int width)
{
	struct table_widget widget = {.table = table, .width = MAX(width - LIST_MARGIN - 1, 0)};
	TABLE_EACH_COLUMN(column, &table) {
		if (column->screen.place) {
			table_widget_add(&widget, table.columns);
			return widget;
		}
	}
	bool has_text_places = false;
	TABLE_EACH_COLUMN(column, &table)
		has_text_places |= column->text.place;
	uint8_t count = 0;
	TABLE_EACH_COLUMN(column, &table) {
		if (!column->heading)
			continue;
		struct screen_place screen = column->screen;
		screen.place = has_text_places ? column->text.place : ++count;
		screen.gap = screen.place > 1 ? USUAL_GAP : 0;
		place(&widget, column, screen);
	}
	return widget;
}

struct table_field *table_widget_field(struct table_widget *widget, const char *name)
{
	EACH_FIELD(field, widget) {
		if (strcmp(field->column->key ?: "", name) == 0 ||
		    strcmp(field->column->heading ?: "", name) == 0)
			return field;
	}
	return &widget->fields[0];
}

const struct column *table_widget_next_column(const struct table_widget *widget,
					      const struct column *column)
{
	bool passed = !column;
	EACH_FIELD(field, widget) {
		if (passed && field->column->type < COLUMN_CUSTOM)
			return field->column;
		passed |= field->column == column;
	}
	return NULL;
}

int table_widget_spare_width(const struct table_widget *widget)
{
	int spare = widget->width;
	EACH_FIELD(field, widget)
		spare -= field->gap + field->width + (field->bar_column ? field->bar_width + 1 : 0);
	return spare;
}

static double amount_of(const struct table *table, const struct column *column, const void *row)
{
	const struct cell_value value = cell_read(table, column, row);
	return value.kind == CELL_REAL      ? value.real
	       : value.kind == CELL_INTEGER ? (double)value.integer
					    : NAN;
}

void table_widget_measure(struct table_widget *widget, size_t row)
{
	const struct table *table = &widget->table;
	const size_t end = MIN(row + NEARBY_ROWS, table->count);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	EACH_FIELD(field, widget) {
		for (size_t index = 0; field->bar_width && index < table->count; index++)
			widget->full_bar = fmax(
				widget->full_bar,
				fabs(amount_of(table, field->column, table_row(table, index))));
		size_t widest = strlen(field->heading) + SORT_MARK_COLUMNS;
		for (size_t index = row - MIN(row, NEARBY_ROWS); index < end; index++) {
			text.count = safe.count = 0;
			cell_format(table, field->column, table_row(table, index), &text);
			text_append_safe(&safe, buffer_text(&text), false);
			widest = MAX(widest, text_width(buffer_text(&safe)));
		}
		field->max_width = (int)MIN(widest, INT16_MAX);
		if (!field->width && column_is_numeric(field->column))
			field->width = field->max_width;
	}
}

/* Hands out spare columns one at a time, so that a short field leaves the rest to a long one. */
static void share_spare_width(struct table_widget *widget)
{
	EACH_FIELD(field, widget) {
		if (field->width)
			field->max_width = field->width;
	}
	for (int spare = table_widget_spare_width(widget), before = 0; spare != before;) {
		before = spare;
		EACH_FIELD(field, widget) {
			const bool grows = spare > 0 && field->width < field->max_width;
			field->width += grows;
			spare -= grows;
		}
	}
}

static bool is_aligned_right(const struct column *column)
{
	return column_is_numeric(column) || column->type == COLUMN_PAGE_SIZE;
}

static void draw_heading(const struct table_widget *widget, const struct table_field *field)
{
	const bool sorted = field->column == widget->sorted;
	const unsigned style = sorted && !widget->narrow_mark ? STYLE_TAB : STYLE_HEADING;
	const char *mark = widget->narrow_mark ? "▾" : "▾ ";
	struct area cell = field->heading_area;
	if (is_aligned_right(field->column))
		draw_right(&cell, cell.width, style,
			   sentence_of("%s%s", sorted ? mark : "", field->heading).text);
	else
		draw_line(cell, style, "%s%s", field->heading, sorted ? " ▴" : "");
}

void table_widget_draw_headings(struct table_widget *widget, struct area line)
{
	share_spare_width(widget);
	/* A heading at the right may reach into the gap or the margin before it. */
	int margin = LIST_MARGIN;
	EACH_FIELD(field, widget) {
		const int gap = margin + field->gap;
		const int lent = is_aligned_right(field->column) ? gap - (margin > 0) : 0;
		draw_gap(&line, gap - lent);
		field->heading_area = area_take_left(&line, lent + field->width);
		draw_heading(widget, field);
		draw_gap(&line, field->bar_column != NULL);
		draw_left(&line, field->bar_width, STYLE_HEADING, field->bar_heading ?: "");
		margin = 0;
	}
}

static unsigned usual_style(const struct table_field *field, double amount)
{
	const struct screen_place *screen = &field->column->screen;
	if (screen->dim || (field->dims_zero && !(amount > 0)) ||
	    (screen->rounded && !(amount >= 0.5)))
		return STYLE_DIM;
	return screen->bold ? STYLE_BOLD : STYLE_PLAIN;
}

static void draw_cell(const struct table_widget *widget, const struct table_field *field,
		      const void *row, struct area cell)
{
	const struct column *column = field->column;
	const double amount = amount_of(&widget->table, column, row);
	if (column->type == COLUMN_POINTS) {
		draw_change(&cell, cell.width, amount, cell_is_noise(column, row));
		return;
	}
	cell_styler *styler = field->style ?: widget->style;
	const unsigned style = styler ? styler(row) : usual_style(field, amount);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (column->screen.rounded && !isnan(amount))
		buffer_append_text(&text, units_part(amount, 0).text);
	else
		cell_format(&widget->table, column, row, &text);
	if (column->type == COLUMN_SYMBOL)
		draw_name(&cell, cell.width, style, buffer_text(&text));
	else if (!is_aligned_right(column))
		draw_left(&cell, cell.width, style, buffer_text(&text));
	else if (cell.width == field->width)
		draw_right(&cell, cell.width, style, buffer_text(&text));
	else /* The screen's edge cuts it, and it must not run into the number before. */
		draw_format(&cell, style, "%*s", field->width, buffer_text(&text));
}

void table_widget_draw_row(struct table_widget *widget, const void *row, struct area line)
{
	share_spare_width(widget);
	EACH_FIELD(field, widget) {
		draw_gap(&line, field->gap);
		const struct area cell = area_take_left(&line, field->width);
		if (field->paint)
			field->paint(widget->context, row, cell);
		else
			draw_cell(widget, field, row, cell);
		if (!field->bar_column)
			continue;
		const struct column *column = field->bar_column;
		const double amount = amount_of(&widget->table, column, row);
		draw_gap(&line, 1);
		draw_bar(&line, field->bar_width,
			 column->type == COLUMN_POINTS
				 ? style_of_change(amount, cell_is_noise(column, row))
				 : STYLE_ACCENT,
			 fabs(amount) / widget->full_bar);
	}
}

/* A shortened name must not look like one that a little scrolling would bring. */
static void add_hidden_names(const struct table *table, const struct table_field *field,
			     const struct list *list)
{
	const size_t end = MIN(list->end + NEARBY_ROWS, table->count);
	for (size_t index = list->top - MIN(list->top, NEARBY_ROWS); index < end; index++) {
		const struct cell_value name =
			cell_read(table, field->column, table_row(table, index));
		if (name.kind == CELL_TEXT && (index < list->top || index >= list->end))
			canvas_add_hidden_name(list->area.canvas, field->width, name.text);
	}
}

void table_widget_draw_rows(struct table_widget *widget, struct list *list, struct rows rows,
			    struct area area)
{
	for (size_t index = list_layout(list, rows, area); index < list->end; index++)
		table_widget_draw_row(widget, table_row(&widget->table, index),
				      list_row(list, index));
	EACH_FIELD(field, widget) {
		if (field->column->type == COLUMN_SYMBOL && field->column->searched)
			add_hidden_names(&widget->table, field, list);
	}
}

static uint64_t key_of_row(const void *items, size_t index)
{
	const struct table *table = items;
	uint64_t key = 0;
	TABLE_EACH_COLUMN(column, table) {
		const struct cell_value value = cell_read(table, column, table_row(table, index));
		if (value.kind == CELL_TEXT && table_searches(table, column))
			key = key * 31 + hash_bytes(value.text, strlen(value.text));
		else if (value.kind == CELL_INTEGER &&
			 (column->type == COLUMN_ID || column->type == COLUMN_ADDRESS))
			key = key * 31 + hash_bytes(&value.integer, sizeof value.integer);
	}
	return key;
}

struct rows table_widget_rows(const struct table *table)
{
	return (struct rows){table, table->count, .key = key_of_row};
}
