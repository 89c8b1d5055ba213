/* The lines of folded stacks, in the order that strcmp gives their text. That text can be a hundred
 * times the size of the profile, so lines are kept as nodes of a tree of names. */
#pragma once

#include "core/query/stacks/stack_list.h"

struct folded_row {
	uint32_t thread; /* The first name. */
	uint32_t path;   /* The others, as a node of the tree. */
	uint64_t period;
};

struct folded_order {
	ARRAY(struct folded_row) lines; /* Stacks that read the same make one. */
	struct stacks tree;             /* Its frames are numbers of names. */
	struct text_pool names;
	number_list spelled; /* Room for the names of one line. */
};

void folded_order_init(struct folded_order *order, const struct profile *profile,
		       const struct stack_list *list);
void folded_order_deinit(struct folded_order *order);

/* Appends `thread;root;...;leaf`. */
void folded_order_append_stack(struct folded_order *order, const struct folded_row *line,
			       struct buffer *out);
