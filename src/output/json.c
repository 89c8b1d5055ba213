#include "output/json.h"

#include "core/base/text.h"

/* Scripts may rely on every member of a schema. New members do not change its number. */
enum {
	SCHEMA = 1
};

static void start_line(struct json *json)
{
	buffer_append_text(&json->stream->text, "\n");
	buffer_append_spaces(&json->stream->text, 2 * json->depth);
}

/* Keys are ptop's own, and need no escapes. */
static void start_item(struct json *json, const char *key)
{
	struct buffer *out = &json->stream->text;
	buffer_append_text(out, json->has_items ? "," : "");
	json->has_items = true;
	start_line(json);
	if (!key)
		return;
	buffer_append_text(out, "\"");
	buffer_append(out, key, strcspn(key, "."));
	buffer_append_text(out, "\": ");
}

struct json json_start(struct stream *stream)
{
	buffer_append_text(&stream->text, "{");
	struct json json = {stream, .depth = 1};
	json_value(&json, "schema", cell_of_count(SCHEMA));
	return json;
}

void json_finish(struct json *json)
{
	json_close(json, '}');
	buffer_append_text(&json->stream->text, "\n");
}

void json_open(struct json *json, const char *key, char bracket)
{
	start_item(json, key);
	buffer_append(&json->stream->text, &bracket, 1);
	json->depth++;
	json->has_items = false;
}

void json_close(struct json *json, char bracket)
{
	json->depth--;
	if (json->has_items)
		start_line(json);
	buffer_append(&json->stream->text, &bracket, 1);
	json->has_items = true;
	stream_flush_if_full(json->stream);
}

/* A safe text is UTF-8 without control characters, which leaves two bytes to escape. */
static void append_string(struct buffer *out, const char *text)
{
	buffer_append_text(out, "\"");
	text_append_escaped(out, text, "\"\\", (const char *const[]){"\\\"", "\\\\"});
	buffer_append_text(out, "\"");
}

void json_value(struct json *json, const char *key, struct cell_value value)
{
	start_item(json, key);
	if (value.kind == CELL_UNKNOWN)
		buffer_append_text(&json->stream->text, "null");
	else if (value.kind == CELL_TEXT)
		append_string(&json->stream->text, value.text);
	else
		cell_append_literal(value, &json->stream->text);
}

static void write_list(struct json *json, const char *key, const struct column *column,
		       const void *row)
{
	CLEANUP(buffer_deinit) struct buffer list = {0};
	column->format(row, &list);
	json_open(json, key, '[');
	for (size_t start = 0; start < list.count;) {
		const char *item = (const char *)list.items + start;
		json_value(json, NULL, cell_of_text(item));
		start += strlen(item) + 1;
	}
	json_close(json, ']');
}

static void write_cell(struct json *json, const char *key, const struct table *table,
		       const struct column *column)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (column->type == COLUMN_ARRAY)
		json_table(json, key, column->nested(table->rows));
	else if (column->type == COLUMN_LIST)
		write_list(json, key, column, table->rows);
	else
		json_value(json, key, cell_for_scripts(table, column, table->rows, &text));
}

void json_object(struct json *json, const char *key, struct table table)
{
	json_open(json, key, '{');
	const char *group = NULL; /* The last key, if it was "group.member". */
	TABLE_EACH_COLUMN(column, &table) {
		if (!column->key)
			continue;
		if (group && strncmp(group, column->key, strcspn(group, ".") + 1) != 0) {
			json_close(json, '}');
			group = NULL;
		}
		const char *dot = strchr(column->key, '.');
		if (dot && !group) {
			json_open(json, column->key, '{');
			group = column->key;
		}
		write_cell(json, dot ? dot + 1 : column->key, &table, column);
	}
	if (group)
		json_close(json, '}');
	json_close(json, '}');
}

void json_table(struct json *json, const char *key, struct table table)
{
	if (table.unknown) {
		json_value(json, key, cell_of_text(NULL));
		return;
	}
	json_open(json, key, '[');
	struct table one = table;
	for (size_t index = 0; index < table.count && !json->stream->failed; index++) {
		one.rows = table_row(&table, index);
		json_object(json, NULL, one);
	}
	json_close(json, ']');
}
