#include "output/text_table.h"

#include "core/base/text.h"
#include "core/query/stacks/functions.h"

/* Valid until the next call. */
static const char *safe_cell(struct text_table *text, const struct column *column, size_t index)
{
	text->cell.count = text->safe_cell.count = 0;
	cell_format(&text->table, column, table_row(&text->table, index), &text->cell);
	text_append_safe(&text->safe_cell, buffer_text(&text->cell), false);
	return buffer_text(&text->safe_cell);
}

static void fit_column(struct text_table *text, struct text_column *fitted, size_t least_width,
		       size_t max_width)
{
	const struct column *column = fitted->column;
	size_t widest = 0;
	for (size_t index = 0; max_width && index < text->table.count; index++) {
		if (column->type != COLUMN_SYMBOL) {
			widest = MAX(widest, text_width(safe_cell(text, column, index)));
			continue;
		}
		const struct cell_value name =
			cell_read(&text->table, column, table_row(&text->table, index));
		short_names_add(&fitted->symbols, name.text ?: "", max_width);
	}
	short_names_fit(&fitted->symbols);
	widest = MAX(MIN(widest, max_width), short_names_width(&fitted->symbols));
	fitted->width = MAX(widest, least_width);
}

static struct text_place default_place(const struct column *column)
{
	const uint8_t widest = column->type == COLUMN_SYMBOL ? FUNCTION_NAME_COLUMNS : UINT8_MAX;
	return (struct text_place){.width = (uint8_t)text_width(column->heading),
				   .max_width = widest};
}

static int compare_places(const void *first, const void *second)
{
	return COMPARE(((const struct text_column *)first)->column->text.place,
		       ((const struct text_column *)second)->column->text.place);
}

struct text_table text_table_fit(struct table table, struct text_options options)
{
	struct text_table text = {.table = table};
	text.table.count = MIN(table.count, options.row_limit);
	bool placed = false;
	TABLE_EACH_COLUMN(column, &table)
		placed |= column->text.place != 0;
	TABLE_EACH_COLUMN(column, &table) {
		if (placed ? column->text.place != 0 : column->heading != NULL)
			ARRAY_PUSH(&text.columns, (struct text_column){column, column->heading});
	}
	if (placed)
		ARRAY_SORT(&text.columns, compare_places);
	ARRAY_EACH(fitted, &text.columns) {
		const bool last = fitted == ARRAY_LAST(&text.columns);
		if (last && options.last_heading)
			fitted->heading = options.last_heading;
		const struct text_place place =
			placed ? fitted->column->text : default_place(fitted->column);
		fit_column(&text, fitted, place.width,
			   (last ? options.last_max_width : 0) ?: place.max_width);
	}
	return text;
}

void text_table_deinit(struct text_table *text)
{
	ARRAY_EACH(fitted, &text->columns)
		short_names_deinit(&fitted->symbols);
	ARRAY_FREE(&text->columns);
	buffer_deinit(&text->cell);
	buffer_deinit(&text->safe_cell);
}

/* One space comes before a number, and two before a name. A cell that is too wide is kept whole. */
static void append_aligned(const struct text_table *text, const struct text_column *fitted,
			   const char *safe_text, struct buffer *out)
{
	const bool right = column_is_numeric(fitted->column);
	const size_t gap = fitted == text->columns.items ? 0 : right ? 1 : 2;
	const size_t padding = fitted->width - MIN(fitted->width, text_width(safe_text));
	buffer_append_spaces(out, gap + (right ? padding : 0));
	buffer_append_text(out, safe_text);
	buffer_append_spaces(out, right ? 0 : padding);
}

void text_table_heading(const struct text_table *text, struct buffer *out)
{
	ARRAY_EACH(fitted, &text->columns) {
		/* A change is followed by the mark for noise, and its heading stands over the
		 * digits. */
		AUTO_FREE char *heading = memory_format(
			"%s%s", fitted->heading, fitted->column->type == COLUMN_POINTS ? "  " : "");
		append_aligned(text, fitted, heading, out);
	}
}

void text_table_row(struct text_table *text, size_t index, struct buffer *out)
{
	ARRAY_EACH(fitted, &text->columns)
		append_aligned(text, fitted,
			       fitted->symbols.all.count ? short_names_text(&fitted->symbols, index)
							 : safe_cell(text, fitted->column, index),
			       out);
}

size_t text_table_write(struct stream *stream, struct table table, struct text_options options)
{
	CLEANUP(text_table_deinit) struct text_table text = text_table_fit(table, options);
	text_table_heading(&text, &stream->text);
	for (size_t index = 0; stream_end_line(stream) && index < text.table.count; index++)
		text_table_row(&text, index, &stream->text);
	return table.count - text.table.count;
}

void text_table_write_with_rest(struct stream *stream, struct table table,
				struct text_options options)
{
	const size_t rest = text_table_write(stream, table, options);
	if (rest)
		buffer_format(&stream->text, "and %s more; --limit 0 lists them all.\n",
			      units_count(rest).text);
}
