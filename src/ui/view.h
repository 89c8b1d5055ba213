/* What a view is, and what it gets from the frame around it.
 *
 * `query` runs on the profile's thread, on a copy of the view's state, and leaves a result that
 * does not point into the profile. All else runs on the screen's thread. */
#pragma once

#include "core/query/queries.h"
#include "ui/frame/focus.h"
#include "ui/frame/footer.h"
#include "ui/widgets/list.h"
#include "ui/widgets/widgets.h"

enum {
	SEARCH_BYTES = 128
};

/* What all views share, as it stood when a query ran. */
struct view_scope {
	struct selection selection; /* Its range and its event are always set. */
	struct selection baseline;  /* The same focus, over the baseline's range. */
	/* Where the run ends. It moves on at each refresh: not on a key, and not while paused. */
	uint64_t now_ns;
	bool range_chosen; /* By the user; otherwise it is the last seconds or the whole run. */
	bool has_baseline;
	bool difference;        /* Show what changed since the baseline. */
	struct event_kind kind; /* Of the selected event. */
	bool live;              /* The target's processes run on this machine now. */
	bool ended;
	char search[SEARCH_BYTES]; /* This view's; "" for none. */
	const void *subject;       /* What the view shows or works on, from outside the profile. */
	/* Why the selection has no samples and what to do, or NULL. It is set after the query. */
	const char *why_empty;
	int width; /* Of the area that `draw` gets. */
	int height;
};

enum outcome {
	OUTCOME_IGNORED, /* The frame may have a use for the key. */
	OUTCOME_REDRAW,
	OUTCOME_REFRESH, /* Query again for details. The rows stay, so keys go on acting. */
	OUTCOME_RELOAD,  /* Query again for other rows. Later keys wait for them. */
	OUTCOME_QUIT,
};

/* A list of these ends with one that is all zeroes. */
struct binding {
	unsigned action;
	uint32_t keys[9]; /* The footer shows the first. */
	/* A few words; more, after a newline, for the manual only. NULL shares the row above's. */
	const char *help;
};

/* Gives the registered view for each index from 0, the tabs first, and then NULL. */
typedef const struct view *view_list(size_t index);

/* What `draw`, `act` and `open` get: the view's own data, and the frame's parts that it uses. */
struct view_context {
	void *state;
	const void *result;
	const struct view_scope *scope; /* The one that the result was made for. */
	const char *search; /* As typed so far, for a view that has no query to wait for. */
	view_list *views;
	const struct view *beneath; /* The view that a pane lies over. */

	/* For `draw`. */
	struct footer *footer;
	struct area corner; /* The free end of the row of tabs. It may be empty. */
	const struct advice *advice;

	/* For `act`. A change of focus brings about the queries that it needs. */
	struct focus *focus;
	struct message *message;
	struct view_stack *stack; /* For view_open. */
};

/* Only `name` and `draw` are required. The state and each result start as zeroes, and neither is
 * ever NULL. A view with a query keeps plain data in its state, since that is copied. */
struct view {
	const char *name;
	/* A heading in one of the manuals, in any case. NULL stands for the view's name. */
	const char *manual_section;
	const struct binding *keys; /* Beside those that work everywhere. */
	bool is_pane;               /* It has no tab, and opens over another view until Esc. */
	/* This key opens it from every other view. A tab's `act` then gets the key too. */
	enum action opened_by;
	bool searches;         /* `/` edits scope.search. */
	bool shows_difference; /* It heeds scope.difference. */
	bool takes_text;       /* Letters may be typed into it, q among them. */

	size_t state_size;
	const void *subject; /* Unless ui_options has another for this view. */
	void (*init)(void *state, const void *subject);
	void (*deinit)(void *state);
	/* Called before a pane opens, while the scope and the result are still those of the view
	 * beneath. It returns false, with a message, to stay closed. */
	bool (*open)(const struct view_context *view, const void *argument);
	/* For a pane with input of its own: what to poll, or -1, and how to take in what has come.
	 * `receive` never waits, and returns whether there was anything. */
	int (*descriptor)(const void *state);
	bool (*receive)(void *state);

	size_t result_size;
	void (*query)(struct queries *queries, const struct view_scope *scope, const void *state,
		      void *result);
	void (*release)(void *result); /* Frees what it holds. */
	/* Runs like `query`, but now and then, whichever view is on top. One tab may have it. */
	void (*advise)(struct queries *queries, const struct view_scope *scope,
		       struct advice *advice);

	void (*draw)(const struct view_context *view, struct area area);
	/* Gets each key before the frame does. */
	enum outcome (*act)(const struct view_context *view, const struct keystroke *input);
};

/* Switches to a tab, or opens a pane, whose `open` gets the argument. */
void view_open(const struct view_context *from, const struct view *view, const void *argument);

static inline size_t view_tab_count(view_list *views)
{
	size_t count = 0;
	while (views(count) && !views(count)->is_pane)
		count++;
	return count;
}

/* The `act` of a view whose state is a struct scroll. */
static inline enum outcome view_scroll(const struct view_context *view,
				       const struct keystroke *input)
{
	return scroll_move(view->state, input) ? OUTCOME_REDRAW : OUTCOME_IGNORED;
}
