/* A view that is one table and has no drawing code of its own. It scrolls, `s` sorts it by each
 * column in turn, and `/` searches the columns that are `searched`. */
#pragma once

#include "ui/view.h"

/* The initialiser of a struct view whose rows come from this table_query. */
#define PLAIN_TABLE_VIEW(title, rows)                                                              \
	{                                                                                          \
		.name = title, .searches = true, .state_size = sizeof(struct plain_table_state),   \
		.subject = &(table_query *const){rows}, .result_size = sizeof(struct table),       \
		.query = plain_table_query, .release = plain_table_release,                        \
		.draw = plain_table_draw, .act = plain_table_act,                                  \
	}

struct plain_table_state {
	struct list list;
	const struct column *sorted; /* NULL leaves the rows in the query's order. */
};

void plain_table_query(struct queries *queries, const struct view_scope *scope, const void *state,
		       void *result);
void plain_table_release(void *result);
void plain_table_draw(const struct view_context *view, struct area area);
enum outcome plain_table_act(const struct view_context *view, const struct keystroke *input);
