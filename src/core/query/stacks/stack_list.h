/* Each distinct stack of a selection with its weight: what exports are made from. */
#pragma once

#include "core/query/queries.h"

struct stack_row {
	const char *thread_name;
	uint32_t stack;
	struct weight weight;
};

struct stack_list {
	ARRAY(struct stack_row) rows;
};

void stack_list_query(struct queries *queries, const struct selection *selection,
		      struct stack_list *list);
void stack_list_deinit(struct stack_list *list);
