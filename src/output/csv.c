#include "output/csv.h"

#include "core/base/text.h"

static void append_text(struct buffer *out, const char *text)
{
	/* Some spreadsheets split at semicolons too. Making a text safe adds none of these. */
	const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
	const char first = text[strspn(text, " ")];
	buffer_append_text(out, quote);
	buffer_append_text(out, first && strchr("=+-@", first) ? "'" : "");
	text_append_escaped(out, text, "\"", (const char *const[]){"\"\""});
	buffer_append_text(out, quote);
}

/* Each cell is followed by a comma, and this takes the last one back. */
static bool end_row(struct stream *stream)
{
	*ARRAY_LAST(&stream->text) = '\n';
	return stream_flush_if_full(stream);
}

void csv_table(struct stream *stream, struct table table)
{
	struct buffer *out = &stream->text;
	ARRAY(const struct column *) columns = {0};
	for (int appended = 0; appended <= 1; appended++) {
		TABLE_EACH_COLUMN(column, &table) {
			if (column->key && !column->nested && column->csv_appended == appended)
				ARRAY_PUSH(&columns, column);
		}
	}
	ARRAY_EACH(column, &columns) {
		for (const char *key = (*column)->csv_key ?: (*column)->key; *key; key++)
			buffer_append(out, *key == '.' ? "_" : key, 1);
		buffer_append_text(out, ",");
	}
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t index = 0; end_row(stream) && index < table.count; index++) {
		ARRAY_EACH(column, &columns) {
			struct cell_value value =
				cell_for_scripts(&table, *column, table_row(&table, index), &text);
			if ((*column)->type == COLUMN_BIT)
				value.kind = CELL_INTEGER;
			if (value.kind == CELL_TEXT)
				append_text(out, value.text);
			else if (value.kind != CELL_UNKNOWN)
				cell_append_literal(value, out);
			buffer_append_text(out, ",");
		}
	}
	ARRAY_FREE(&columns);
}
