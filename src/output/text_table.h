/* Writes a table as aligned text, with the columns that have a place in a text report. If none has,
 * it takes all that have a heading, each as wide as its cells. */
#pragma once

#include "core/base/names/short_names.h"
#include "core/table/table.h"
#include "output/stream.h"

struct text_options {
	size_t row_limit;
	const char *last_heading; /* If set, these two replace the last column's. */
	size_t last_max_width;
};

struct text_column {
	const struct column *column;
	const char *heading;
	size_t width;
	struct short_names symbols; /* For a COLUMN_SYMBOL, one for each row. */
};

struct text_table {
	struct table table; /* Cut to the rows that are shown. */
	ARRAY(struct text_column) columns;
	struct buffer cell;
	struct buffer safe_cell;
};

/* The heading and the first rows. Returns how many rows it left out. */
size_t text_table_write(struct stream *stream, struct table table, struct text_options options);

/* The same, followed by a line that tells of those rows. */
void text_table_write_with_rest(struct stream *stream, struct table table,
				struct text_options options);

/* For lines that hold more than a row. The last two leave the line open. */
struct text_table text_table_fit(struct table table, struct text_options options);
void text_table_deinit(struct text_table *text);
void text_table_heading(const struct text_table *text, struct buffer *out);
void text_table_row(struct text_table *text, size_t index, struct buffer *out);
