/* Each view's state and latest result, and the stack of those that are open: a tab, and the panes
 * over it. */
#pragma once

#include "ui/view.h"

struct view_slot {
	const struct view *view;
	void *state;
	void *result; /* NULL until the first query is done. */
	struct view_scope scope;
	char search[SEARCH_BYTES];
	bool unread;      /* It has received something since it was last drawn. */
	uint64_t sweeps;  /* profile.sweeps, when the result was made. */
	uint64_t changes; /* Counts each time that the result falls out of date. */
	/* Values of `changes`. */
	uint64_t made_at;   /* When the result was asked for. */
	uint64_t reload_at; /* When its rows last fell out of date. */
	uint64_t reset_at;  /* Results from before this are about something else. */
};

struct view_stack {
	view_list *views;
	ARRAY(struct view_slot) slots; /* In the order of `views`. */
	ARRAY(struct view_slot *) open;
};

/* The views' states are made by view_slot_reset. */
void view_stack_init(struct view_stack *stack, view_list *views);
void view_stack_deinit(struct view_stack *stack);

/* The view must be one of `views`. */
struct view_slot *view_stack_slot(const struct view_stack *stack, const struct view *view);

static inline struct view_slot *view_stack_top(const struct view_stack *stack)
{
	return *ARRAY_LAST(&stack->open);
}

/* A tab replaces all that is open. A pane goes on top, or is uncovered if it is open already. */
void view_stack_open(struct view_stack *stack, struct view_slot *slot);

/* Follows a tab's number key, or the keys for the next and the previous tab. */
void view_stack_switch_tab(struct view_stack *stack, const struct keystroke *input);

/* Goes to the first view that shows differences, unless the top one does. */
void view_stack_show_difference(struct view_stack *stack);

/* The view that an action leads to from all others, or NULL. */
const struct view *view_stack_opened_by(const struct view_stack *stack, unsigned action);

/* Clears the top view's search, or else closes it if it lies over another. False if neither. */
bool view_stack_back(struct view_stack *stack);
void view_stack_search(struct view_stack *stack, const char *search);

void view_slot_outdate(struct view_slot *slot, enum outcome outcome);
/* Gives the view a new state, and drops its result and its search. */
void view_slot_reset(struct view_slot *slot);

/* Frees a result of this view, which may be NULL. */
void view_free_result(const struct view *view, void **result);
