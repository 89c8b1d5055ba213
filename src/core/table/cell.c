/* Reads a cell from its row, and formats it for people or for scripts. */
#include <inttypes.h>
#include <math.h>

#include "core/table/table.h"

struct cell_value cell_of_text(const char *text)
{
	return (struct cell_value){text ? CELL_TEXT : CELL_UNKNOWN, .text = text};
}

struct cell_value cell_of_count(uint64_t count)
{
	return (struct cell_value){count == UNKNOWN ? CELL_UNKNOWN : CELL_INTEGER,
				   .integer = count};
}

struct cell_value cell_of_real(double real)
{
	return (struct cell_value){isfinite(real) ? CELL_REAL : CELL_UNKNOWN, .real = real};
}

struct cell_value cell_of_bool(bool truth)
{
	return (struct cell_value){CELL_BOOL, .integer = truth};
}

struct cell_value cell_read(const struct table *table, const struct column *column, const void *row)
{
	if (column->compute)
		return column->compute(row);
	const void *field = (const char *)row + column->offset;
	const uint64_t *number = field;
	const int32_t *id = field;
	switch (column->type) {
	case COLUMN_TEXT:
	case COLUMN_SYMBOL:
		return cell_of_text(*(const char *const *)field);
	case COLUMN_CHARS:
		return cell_of_text(field);
	case COLUMN_BOOL:
	case COLUMN_BIT:
		return cell_of_bool(*(const bool *)field);
	case COLUMN_ID:
		return cell_of_count(*id < 0 ? UNKNOWN : (uint64_t)*id);
	case COLUMN_COUNT:
	case COLUMN_DURATION:
	case COLUMN_SIZE:
	case COLUMN_ADDRESS:
		return cell_of_count(*number);
	case COLUMN_PAGE_SIZE:
		return cell_of_count(*number ?: UNKNOWN);
	case COLUMN_SHARE:
		return cell_of_real(units_share(*number, table->whole));
	case COLUMN_REAL:
	case COLUMN_PERCENT:
		return cell_of_real(*(const double *)field);
	case COLUMN_POINTS:
		return cell_of_real(((const struct change *)field)->points);
	default:
		return (struct cell_value){.kind = CELL_UNKNOWN};
	}
}

static void format_number(enum column_type type, struct cell_value value, struct buffer *out)
{
	static struct label (*const UNITS[])(uint64_t) = {[COLUMN_COUNT] = units_count,
							  [COLUMN_DURATION] = units_duration,
							  [COLUMN_SIZE] = units_bytes,
							  [COLUMN_PAGE_SIZE] = units_page_size};
	if (type == COLUMN_SHARE || type == COLUMN_PERCENT)
		buffer_append_text(out, units_percent(value.real).text);
	else if (value.kind == CELL_REAL)
		buffer_format(out, type == COLUMN_POINTS ? "%+.1f" : "%.2f", value.real);
	else if (type < COUNT_OF(UNITS) && UNITS[type])
		buffer_append_text(out, UNITS[type](value.integer).text);
	else
		buffer_format(out, type == COLUMN_ADDRESS ? "0x%" PRIx64 : "%" PRIu64,
			      value.integer);
}

bool cell_is_noise(const struct column *column, const void *row)
{
	const struct change *change = (const void *)((const char *)row + column->offset);
	return change->within_noise;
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
	if (column->type == COLUMN_POINTS)
		buffer_append_text(out, cell_is_noise(column, row) ? " ~" : "  ");
}

struct cell_value cell_for_scripts(const struct table *table, const struct column *column,
				   const void *row, struct buffer *storage)
{
	if (column->type != COLUMN_ADDRESS && column->type != COLUMN_CUSTOM &&
	    column->type != COLUMN_LIST)
		return cell_read(table, column, row);
	if (column->type == COLUMN_ADDRESS && cell_read(table, column, row).kind == CELL_UNKNOWN)
		return cell_of_text(NULL);
	storage->count = 0;
	cell_format(table, column, row, storage);
	for (size_t index = 0; index + 1 < storage->count; index++)
		storage->items[index] = storage->items[index] ?: '|';
	return cell_of_text(storage->count ? buffer_text(storage) : NULL);
}

/* Most cells of a large table are counts, and printf would take much of its time. */
static void append_integer(uint64_t integer, struct buffer *out)
{
	if (integer >= 10)
		append_integer(integer / 10, out);
	ARRAY_PUSH(out, (uint8_t)('0' + integer % 10));
}

void cell_append_literal(struct cell_value value, struct buffer *out)
{
	if (value.kind == CELL_BOOL)
		buffer_append_text(out, value.integer ? "true" : "false");
	else if (value.kind == CELL_REAL)
		buffer_format(out, "%.6g", value.real);
	else
		append_integer(value.integer, out);
}

bool column_is_numeric(const struct column *column)
{
	return column->type >= COLUMN_ID && column->type <= COLUMN_POINTS &&
	       column->type != COLUMN_PAGE_SIZE;
}
