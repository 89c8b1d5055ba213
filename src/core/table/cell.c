/* Reads a cell from its row, and formats it for people. */
#include <inttypes.h>
#include <math.h>

#include "core/table/table.h"

static struct cell_value text_value(const char *text)
{
	return (struct cell_value){text ? CELL_TEXT : CELL_UNKNOWN, .text = text};
}

static struct cell_value integer_value(uint64_t integer, bool known)
{
	return (struct cell_value){known ? CELL_INTEGER : CELL_UNKNOWN, .integer = integer};
}

static struct cell_value real_value(double real)
{
	return (struct cell_value){isfinite(real) ? CELL_REAL : CELL_UNKNOWN, .real = real};
}

struct cell_value cell_read(const struct table *table, const struct column *column, const void *row)
{
	const void *field = (const char *)row + column->offset;
	const uint64_t *number = field;
	const int32_t *id = field;
	switch (column->type) {
	case COLUMN_TEXT:
	case COLUMN_SYMBOL:
		return text_value(*(const char *const *)field);
	case COLUMN_CHARS:
		return text_value(*(const char *)field ? field : NULL);
	case COLUMN_BOOL:
	case COLUMN_BIT:
		return (struct cell_value){CELL_BOOL, .integer = *(const bool *)field};
	case COLUMN_ID:
		return integer_value((uint64_t)*id, *id >= 0);
	case COLUMN_COUNT:
	case COLUMN_DURATION:
	case COLUMN_SIZE:
	case COLUMN_ADDRESS:
		return integer_value(*number, *number != UNKNOWN);
	case COLUMN_PAGE_SIZE:
		return integer_value(*number, *number != 0);
	case COLUMN_SHARE:
		return real_value(units_share(*number, table->whole));
	case COLUMN_REAL:
	case COLUMN_PERCENT:
	case COLUMN_POINTS:
		return real_value(*(const double *)field);
	default:
		return (struct cell_value){.kind = CELL_UNKNOWN};
	}
}

static void format_number(enum column_type type, struct cell_value value, struct buffer *out)
{
	switch (type) {
	case COLUMN_ID:
		buffer_format(out, "%" PRIu64, value.integer);
		break;
	case COLUMN_DURATION:
		buffer_append_text(out, units_duration(value.integer).text);
		break;
	case COLUMN_SIZE:
		buffer_append_text(out, units_bytes(value.integer).text);
		break;
	case COLUMN_ADDRESS:
		buffer_format(out, "0x%" PRIx64, value.integer);
		break;
	case COLUMN_PAGE_SIZE:
		buffer_append_text(out, units_page_size(value.integer).text);
		break;
	case COLUMN_SHARE:
	case COLUMN_PERCENT:
		buffer_append_text(out, units_percent(value.real).text);
		break;
	case COLUMN_REAL:
		buffer_format(out, "%.2f", value.real);
		break;
	case COLUMN_POINTS:
		buffer_format(out, "%+.1f", value.real);
		break;
	default:
		buffer_append_text(out, units_count(value.integer).text);
	}
}

void cell_format(const struct table *table, const struct column *column, const void *row,
		 struct buffer *out)
{
	const struct cell_value value = cell_read(table, column, row);
	if (column->format)
		column->format(row, out);
	else if (value.kind == CELL_UNKNOWN)
		buffer_append_text(out, column_is_numeric(column) ? "-" : "");
	else if (value.kind == CELL_TEXT)
		buffer_append_text(out, value.text);
	else if (value.kind == CELL_BOOL)
		buffer_append_text(out, value.integer ? "yes" : "no");
	else
		format_number(column->type, value, out);
}

bool column_is_numeric(const struct column *column)
{
	return column->type >= COLUMN_ID && column->type <= COLUMN_POINTS &&
	       column->type != COLUMN_PAGE_SIZE;
}
