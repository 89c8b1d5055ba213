/* A table is an array of structs and one description of its columns. The screens, text, JSON and
 * CSV are all drawn from that description, which lies beside the query that makes the rows. */
#pragma once

#include <stddef.h>

#include "core/base/buffer.h"
#include "core/base/units.h"

/* What lies at a column's offset, and which value of it means "not known". */
enum column_type {
	COLUMN_END,       /* Ends a list of columns. */
	COLUMN_TEXT,      /* const char *; NULL. */
	COLUMN_SYMBOL,    /* The same, but shortened as a function's name where it is too wide. */
	COLUMN_CHARS,     /* char[]; empty. */
	COLUMN_BOOL,      /* bool. */
	COLUMN_BIT,       /* bool, which CSV writes as 0 or 1. */
	COLUMN_ID,        /* int32_t; negative. */
	COLUMN_COUNT,     /* uint64_t; UNKNOWN. So are the next three. */
	COLUMN_DURATION,  /* In nanoseconds. */
	COLUMN_SIZE,      /* In bytes. */
	COLUMN_ADDRESS,   /* In hexadecimal, also in JSON. */
	COLUMN_PAGE_SIZE, /* uint64_t; 0. */
	COLUMN_SHARE,     /* uint64_t, given as a percentage of the table's `whole`. */
	COLUMN_REAL,      /* double; NAN. So are the next two. */
	COLUMN_PERCENT,
	COLUMN_POINTS, /* A change in percentage points. */
	COLUMN_TABLE,  /* struct table. Only JSON has it, as an array. */
	COLUMN_LIST,   /* No field: `format` appends texts, each with its NUL. */
	COLUMN_CUSTOM, /* No field: `format` or the screen makes the cell. */
};

/* Where a text report or a screen puts a column. */
struct column_layout {
	uint8_t place; /* From 1 at the left. 0 leaves the column out. */
	uint8_t width;
	uint8_t max_width;  /* If set, it grows from `width` to this with its cells. */
	uint8_t from_width; /* A narrower window leaves it out. */
};

/* JSON and CSV have the columns that have a key, in the order of their list. */
struct column {
	/* "a.b" is the member b of an object a in JSON, and the column a_b in CSV. */
	const char *key;
	const char *heading;
	enum column_type type;
	size_t offset;
	struct column_layout text;
	struct column_layout screen;
	/* Appends the cell for people to read, where its type alone would not say it all. */
	void (*format)(const void *row, struct buffer *out);
	bool searched;
	uint32_t only_in; /* If set, the VARIANT bits of the tables that have this column. */
	/* These two keep a released CSV header as it is. */
	const char *csv_key;
	bool csv_appended; /* It comes after the columns that do not have this. */
};

struct table {
	const struct column *columns;
	void *rows;
	size_t count;
	size_t row_bytes;
	uint64_t whole;   /* What a COLUMN_SHARE is a share of. */
	uint32_t variant; /* Tables that have most columns in common share a list of them. */
};

#define VARIANT(number) (UINT32_C(1) << (number))

/* A table whose rows are the items of an ARRAY. They are not copied. */
#define TABLE_OF(columns, array, whole)                                                            \
	((struct table){columns, (array)->items, (array)->count, ARRAY_ITEM_SIZE(array), whole, 0})

#define TABLE_EACH_COLUMN(column, table)                                                           \
	for (const struct column *column = table_next_column(table, (table)->columns); column;     \
	     column = table_next_column(table, column + 1))

/* The first column from this one on that the table has, or NULL. */
static inline const struct column *table_next_column(const struct table *table,
						     const struct column *column)
{
	while (column->only_in && !(column->only_in & VARIANT(table->variant)))
		column++;
	return column->type == COLUMN_END ? NULL : column;
}

/* Frees the rows, for a table that has taken them over from their array. */
void table_deinit(struct table *table);

static inline void *table_row(const struct table *table, size_t index)
{
	return (char *)table->rows + index * table->row_bytes;
}

/* The column with this key, or NULL. */
const struct column *table_column(const struct table *table, const char *key);

/* Puts the largest amounts first, names and ids in rising order, and what is not known last. Rows
 * that tie keep their order. */
void table_sort(struct table *table, const struct column *column);

/* Whether a `searched` column of the row holds the text, in any case. */
bool table_row_matches(const struct table *table, const void *row, const char *search);

/* A cell's value, whatever its type in the row. */
struct cell_value {
	enum {
		CELL_UNKNOWN,
		CELL_TEXT,
		CELL_BOOL,
		CELL_INTEGER,
		CELL_REAL,
	} kind;
	union {
		const char *text;
		uint64_t integer; /* Also for CELL_BOOL. */
		double real;
	};
};

struct cell_value cell_read(const struct table *table, const struct column *column,
			    const void *row);

/* Appends a cell as people read it, such as "21.4 %" or "3.1 us". A name is not yet made safe. */
void cell_format(const struct table *table, const struct column *column, const void *row,
		 struct buffer *out);

/* Amounts and ids are aligned to the right. */
bool column_is_numeric(const struct column *column);
