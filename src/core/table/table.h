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
	COLUMN_CHARS,     /* char[]. */
	COLUMN_BOOL,      /* bool. */
	COLUMN_BIT,       /* bool, which CSV writes as 0 or 1. */
	COLUMN_ID,        /* int32_t; negative. Shown without separators. */
	COLUMN_COUNT,     /* uint64_t; UNKNOWN. So are the next three. */
	COLUMN_DURATION,  /* In nanoseconds. */
	COLUMN_SIZE,      /* In bytes. */
	COLUMN_ADDRESS,   /* In hexadecimal, also in JSON. */
	COLUMN_PAGE_SIZE, /* uint64_t; 0. */
	COLUMN_SHARE,     /* uint64_t, given as a percentage of the table's `whole`. */
	COLUMN_REAL,      /* double; NAN. So is the next. */
	COLUMN_PERCENT,
	COLUMN_POINTS, /* struct change, of which it gives the points. */
	/* The rest have no field. */
	COLUMN_CUSTOM, /* Text that `format` makes, or something that only a screen can draw. */
	COLUMN_LIST,   /* `format` appends texts, each with its NUL. CSV joins them with "|". */
	COLUMN_ARRAY,  /* The rows of the `nested` table. Only JSON has it. */
};

/* How a share differs between two sets of samples. */
struct change {
	double before_percent;
	double after_percent;
	double points;       /* After less before. */
	double noise_points; /* Sampling alone seldom makes a larger difference. */
	bool within_noise;
};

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

/* Each gives CELL_UNKNOWN for NULL, UNKNOWN or NAN. */
struct cell_value cell_of_text(const char *text);
struct cell_value cell_of_count(uint64_t count);
struct cell_value cell_of_real(double real);
struct cell_value cell_of_bool(bool truth);

/* Where a text report puts a column. */
struct text_place {
	uint8_t place; /* From 1 at the left. 0 leaves the column out. */
	uint8_t width;
	uint8_t max_width; /* If set, it grows from `width` to this with its cells. */
};

/* Where a screen puts a column, and how it looks there. */
struct screen_place {
	uint8_t place;      /* From 1 at the left. 0 leaves the column out. */
	uint8_t width;      /* 0 takes a share of what the other columns leave. */
	uint8_t gap;        /* Before it. */
	uint8_t from_width; /* A narrower list leaves it out. */
	uint8_t bar_width;  /* Of a bar that follows it. */
	bool dim;
	bool bold;
	bool rounded;        /* A percentage has no decimals. */
	const char *heading; /* If it is not the column's own. */
};

/* JSON and CSV have the columns that have a key, in the order of their list. */
struct column {
	/* "a.b" is the member b of an object a in JSON, and the column a_b in CSV. */
	const char *key;
	const char *heading;
	enum column_type type;
	size_t offset;
	struct text_place text;
	struct screen_place screen;
	/* Gives a value that is derived from the row, in place of the one at `offset`. */
	struct cell_value (*compute)(const void *row);
	struct table (*nested)(const void *row);
	/* Appends the cell for people to read, where its type alone would not say it all. */
	void (*format)(const void *row, struct buffer *out);
	bool searched;    /* If no column has this, those that hold text do. */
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
	bool unknown;     /* The profile cannot answer, so JSON has null and not an empty array. */
};

#define VARIANT(number) (UINT32_C(1) << (number))

/* A table over rows that lie elsewhere: the items of an ARRAY, or one struct. */
struct table table_over(const struct column *columns, const void *rows, size_t count,
			size_t row_bytes, uint64_t whole);
#define TABLE_OF(columns, array, whole)                                                            \
	table_over(columns, (array)->items, (array)->count, ARRAY_ITEM_SIZE(array), whole)
#define TABLE_OF_ROW(columns, row) table_over(columns, row, 1, sizeof *(row), 0)

static inline struct table table_variant(struct table table, uint32_t variant)
{
	table.variant = variant;
	return table;
}

#define TABLE_EACH_COLUMN(name, table)                                                             \
	for (const struct column *name = table_next_column(table, (table)->columns); name;         \
	     name = table_next_column(table, name + 1))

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

/* The column with this key, or NULL. One that has no key goes by its heading. */
const struct column *table_column(const struct table *table, const char *key);

/* Puts the largest amounts first, names and ids in rising order, and what is not known last. Rows
 * that tie keep their order. */
void table_sort(struct table *table, const struct column *column);

/* Whether a search looks at this column. */
bool table_searches(const struct table *table, const struct column *column);

/* Whether a `searched` column of the row holds the text, in any case. */
bool table_row_matches(const struct table *table, const void *row, const char *search);
/* Drops the rows that do not match. */
void table_keep_matches(struct table *table, const char *search);

struct cell_value cell_read(const struct table *table, const struct column *column,
			    const void *row);

/* Whether a COLUMN_POINTS holds a change that may be noise. */
bool cell_is_noise(const struct column *column, const void *row);

/* Appends a cell as people read it, such as "21.4 %" or "3.1 us". A name is not yet made safe. */
void cell_format(const struct table *table, const struct column *column, const void *row,
		 struct buffer *out);

/* A cell as JSON and CSV have it. A text that has to be made is kept in `storage`. */
struct cell_value cell_for_scripts(const struct table *table, const struct column *column,
				   const void *row, struct buffer *storage);

/* Appends a number, or true or false, as JSON and CSV spell it. */
void cell_append_literal(struct cell_value value, struct buffer *out);

/* Amounts and ids are aligned to the right. */
bool column_is_numeric(const struct column *column);
