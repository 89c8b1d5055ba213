#include "output/csv.h"

#include "core/base/text.h"

static void append_text(struct buffer *out, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer safe = {0};
	const char *first = text + strspn(text, " ");
	if (*first && strchr("=+-@", *first))
		buffer_append_text(&safe, "'");
	text_append_safe(&safe, text, false);
	/* Some spreadsheets split at semicolons too. */
	const char *quote = strpbrk(buffer_text(&safe), ",;\"") ? "\"" : "";
	buffer_append_text(out, quote);
	ARRAY_EACH(byte, &safe) {
		if (*byte == '"')
			ARRAY_PUSH(out, '"');
		ARRAY_PUSH(out, *byte);
	}
	buffer_append_text(out, quote);
}

/* Each cell is followed by a comma. end_row takes the last one back. */
static void append_cell(struct buffer *out, struct cell_value value)
{
	if (value.kind == CELL_TEXT)
		append_text(out, value.text);
	else if (value.kind != CELL_UNKNOWN)
		cell_append_literal(value, out);
	buffer_append_text(out, ",");
}

static bool end_row(struct stream *stream)
{
	*ARRAY_LAST(&stream->text) = '\n';
	return stream_pass_on(stream);
}

void csv_row(struct stream *stream, const struct cell_value *cells, size_t count)
{
	for (size_t index = 0; index < count; index++)
		append_cell(&stream->text, cells[index]);
	end_row(stream);
}

typedef ARRAY(const struct column *) column_list;

static column_list csv_columns(const struct table *table)
{
	column_list columns = {0};
	for (int appended = 0; appended <= 1; appended++) {
		TABLE_EACH_COLUMN(column, table) {
			if (column->key && !column->nested && column->csv_appended == appended)
				ARRAY_PUSH(&columns, column);
		}
	}
	return columns;
}

void csv_header(struct stream *stream, struct table table)
{
	column_list columns = csv_columns(&table);
	ARRAY_EACH(column, &columns) {
		for (const char *key = (*column)->csv_key ?: (*column)->key; *key; key++)
			buffer_append(&stream->text, *key == '.' ? "_" : key, 1);
		buffer_append_text(&stream->text, ",");
	}
	end_row(stream);
	ARRAY_FREE(&columns);
}

void csv_rows(struct stream *stream, struct table table)
{
	column_list columns = csv_columns(&table);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t index = 0; index < table.count; index++) {
		ARRAY_EACH(column, &columns) {
			struct cell_value value =
				cell_for_scripts(&table, *column, table_row(&table, index), &text);
			if ((*column)->type == COLUMN_BIT)
				value.kind = CELL_INTEGER;
			append_cell(&stream->text, value);
		}
		if (!end_row(stream))
			break;
	}
	ARRAY_FREE(&columns);
}

void csv_table(struct stream *stream, struct table table)
{
	csv_header(stream, table);
	csv_rows(stream, table);
}
