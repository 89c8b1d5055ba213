/* Sorts and searches a table by its columns. */
#include "core/table/table.h"

#include <math.h>

struct table table_over(const struct column *columns, const void *rows, size_t count,
			size_t row_bytes, uint64_t whole)
{
	/* Only table_sort and table_deinit change rows, and they are for the rows' owner. */
	return (struct table){columns, (void *)(uintptr_t)rows, count, row_bytes, .whole = whole};
}

void table_deinit(struct table *table)
{
	free(table->rows);
	*table = (struct table){0};
}

const struct column *table_column(const struct table *table, const char *key)
{
	TABLE_EACH_COLUMN(column, table) {
		if (strcmp(column->key ?: column->heading ?: "", key) == 0)
			return column;
	}
	return NULL;
}

static int compare_values(enum column_type type, struct cell_value first, struct cell_value second)
{
	if (first.kind == CELL_UNKNOWN || second.kind == CELL_UNKNOWN)
		return COMPARE(first.kind == CELL_UNKNOWN, second.kind == CELL_UNKNOWN);
	if (first.kind == CELL_TEXT)
		return strcasecmp(first.text, second.text) ?: strcmp(first.text, second.text);
	if (type == COLUMN_POINTS)
		return COMPARE(fabs(second.real), fabs(first.real));
	if (first.kind == CELL_REAL)
		return COMPARE(second.real, first.real);
	if (type == COLUMN_ID || type == COLUMN_ADDRESS)
		return COMPARE(first.integer, second.integer);
	return COMPARE(second.integer, first.integer);
}

struct sort_key {
	struct cell_value value;
	size_t index;
};

static int compare_keys(const void *first_key, const void *second_key, void *type)
{
	const struct sort_key *first = first_key;
	const struct sort_key *second = second_key;
	const int order = compare_values(*(enum column_type *)type, first->value, second->value);
	return order ? order : COMPARE(first->index, second->index);
}

void table_sort(struct table *table, const struct column *column)
{
	if (table->count < 2)
		return;
	enum column_type type = column->type;
	AUTO_FREE struct sort_key *keys = memory_zeroed(table->count, sizeof *keys);
	for (size_t index = 0; index < table->count; index++)
		keys[index] =
			(struct sort_key){cell_read(table, column, table_row(table, index)), index};
	qsort_r(keys, table->count, sizeof *keys, compare_keys, &type);
	AUTO_FREE char *unsorted = memory_copy(table->rows, table->count * table->row_bytes);
	for (size_t index = 0; index < table->count; index++)
		memcpy(table_row(table, index), unsorted + keys[index].index * table->row_bytes,
		       table->row_bytes);
}

bool table_searches(const struct table *table, const struct column *column)
{
	if (column->searched || column->type > COLUMN_CHARS)
		return column->searched;
	TABLE_EACH_COLUMN(other, table) {
		if (other->searched)
			return false;
	}
	return true;
}

bool table_row_matches(const struct table *table, const void *row, const char *search)
{
	CLEANUP(buffer_deinit) struct buffer number = {0};
	TABLE_EACH_COLUMN(column, table) {
		if (!table_searches(table, column))
			continue;
		const struct cell_value value = cell_read(table, column, row);
		number.count = 0;
		if (value.kind != CELL_TEXT && (value.kind != CELL_UNKNOWN || column->format))
			cell_format(table, column, row, &number);
		if (strcasestr(value.kind == CELL_TEXT ? value.text : buffer_text(&number), search))
			return true;
	}
	return !*search;
}

void table_keep_matches(struct table *table, const char *search)
{
	if (!*search)
		return;
	size_t kept = 0;
	for (size_t index = 0; index < table->count; index++)
		if (table_row_matches(table, table_row(table, index), search))
			memmove(table_row(table, kept++), table_row(table, index),
				table->row_bytes);
	table->count = kept;
}
