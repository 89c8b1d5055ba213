/* Draws a table of core/table from the `screen` members of its columns:
 *	struct table_widget widget = table_widget_new(table, area.width);
 *	table_widget_draw_headings(&widget, area_take_top(&area, 1));
 *	table_widget_draw_rows(&widget, list, rows, area);
 * Before it draws, a view may hide or resize a field, or paint its cells itself. */
#pragma once

#include "core/table/table.h"
#include "ui/widgets/list.h"

enum {
	TABLE_MOST_FIELDS = 24
};

typedef void cell_painter(const void *context, const void *row, struct area cell);
typedef unsigned cell_styler(const void *row);

/* A column's place on the screen. */
struct table_field {
	const struct column *column; /* NULL leaves the field out. */
	const char *heading;
	int gap;
	int width;                       /* 0 takes a share of what the others leave, */
	int max_width;                   /* up to this. */
	const struct column *bar_column; /* What the bar after it shows, or NULL. */
	int bar_width;
	const char *bar_heading;
	bool dims_zero;
	/* Each of these is NULL for the usual. */
	cell_styler *style;
	cell_painter *paint;
	struct area heading_area; /* Where the heading was drawn. */
};

struct table_widget {
	struct table table;
	int width;                                    /* Of a row, less the list's margins. */
	struct table_field fields[TABLE_MOST_FIELDS]; /* By place. The first is never drawn. */
	const struct column *sorted;                  /* Its heading is marked. */
	bool narrow_mark;                             /* The mark has no space and no colour. */
	double full_bar;                              /* The value that fills a bar. */
	cell_styler *style;                           /* For the fields that have none. */
	const void *context;                          /* For the painters. */
};

/* For a list that is `width` columns wide. If no column has a place on the screen, each that has a
 * heading gets one. */
struct table_widget table_widget_new(struct table table, int width);

/* Adds more columns of the same rows. Each displaces the one that had its place. */
void table_widget_add(struct table_widget *widget, const struct column *columns);

/* The field with this key or heading. If no such is shown, it is one that is never drawn. */
struct table_field *table_widget_field(struct table_widget *widget, const char *name);

/* The column to sort by after this one, from left to right. NULL stands for the query's order,
 * which comes between the last and the first. */
const struct column *table_widget_next_column(const struct table_widget *widget,
					      const struct column *column);

/* The columns that are left for the fields that have no width. */
int table_widget_spare_width(const struct table_widget *widget);

/* Sizes the fields that have no width, and the bars, by the cells of the rows around this one. */
void table_widget_measure(struct table_widget *widget, size_t row);

void table_widget_draw_headings(struct table_widget *widget, struct area line);
void table_widget_draw_rows(struct table_widget *widget, struct list *list, struct rows rows,
			    struct area area);

/* One row, outside any list. */
void table_widget_draw_row(struct table_widget *widget, const void *row, struct area line);

/* The table's rows for a list, told apart by their names, ids and addresses. */
struct rows table_widget_rows(const struct table *table);
