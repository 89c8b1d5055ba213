/* What a view is, and what it may ask of the frame around it.
 *
 * `query` runs on the profile's thread, on a copy of the view's state, and leaves a result that
 * does not point into the profile. All else runs on the screen's thread. */
#pragma once

#include "core/query/queries.h"
#include "ui/widgets/list.h"
#include "ui/widgets/widgets.h"

struct ui;

enum {
	SEARCH_BYTES = 128
};

/* What all views share, as it stood when a query ran. */
struct view_scope {
	struct selection selection; /* Its range is closed, and its event is decided. */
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
	int width;                 /* Of the area that `draw` gets. */
	int height;
};

enum outcome {
	OUTCOME_IGNORED, /* The frame may have a use for the key. */
	OUTCOME_REDRAW,
	OUTCOME_REFRESH, /* Query again for details. The rows stay, so keys go on acting. */
	OUTCOME_RELOAD,  /* Query again for other rows. Later keys wait for them. */
};

/* A list of these ends with one that is all zeroes. */
struct binding {
	unsigned action;
	uint32_t keys[9]; /* The footer shows the first. */
	/* A few words; more, after a newline, for the manual only. NULL shares the row above's. */
	const char *help;
};

/* One line that a view wants seen from the other views. */
struct advice {
	size_t finding_count; /* If it is 0, the text is only a note. */
	char text[400];
};

/* Only `name` and `draw` are required. The state and each result start as zeroes, and neither is
 * ever NULL. A view with a query keeps plain data in its state, since that is copied. */
struct view {
	const char *name;
	/* A heading in one of the manuals, in any case. NULL stands for the view's name. */
	const char *manual_section;
	const struct binding *keys; /* Beside those that work everywhere. */
	bool is_pane;               /* It has no tab, and opens over another view until Esc. */
	/* This key leads here from every other view. A tab then gets the key too. */
	enum action opened_by;
	bool searches;         /* `/` edits scope.search. */
	bool shows_difference; /* It heeds scope.difference. */
	bool takes_text;       /* Letters may be typed into it, q among them. */

	size_t state_size;
	/* What `init` gets, unless ui_options has another subject for this view. */
	const void *subject;
	void (*init)(void *state, const void *subject);
	void (*deinit)(void *state);
	/* Called before a pane opens. It returns false, with a message, to stay closed. */
	bool (*open)(struct ui *ui, void *state, const void *argument);
	/* For a pane with input of its own: what to poll, or -1, and how to take in what has come.
	 * `receive` never waits, and returns whether there was anything. */
	int (*descriptor)(const void *state);
	bool (*receive)(void *state);

	size_t result_size;
	void (*query)(struct queries *queries, const struct view_scope *scope, const void *state,
		      void *result);
	void (*release)(void *result); /* Frees what it holds. */
	/* Runs like `query`, but only now and then, whichever view is on top. One tab may have it.
	 */
	void (*advise)(struct queries *queries, const struct view_scope *scope,
		       struct advice *advice);

	void (*draw)(struct ui *ui, void *state, const void *result, struct area area);
	/* Gets each key before the frame does. */
	enum outcome (*act)(struct ui *ui, void *state, const void *result,
			    const struct keystroke *input);
};

/* Gives the registered view for each index from 0, the tabs first, and then NULL. */
typedef const struct view *view_list(size_t index);

static inline size_t view_tab_count(view_list *views)
{
	size_t count = 0;
	while (views(count) && !views(count)->is_pane)
		count++;
	return count;
}

/* The `act` of a view whose state is a struct scroll. */
static inline enum outcome view_scroll(struct ui *ui, void *state, const void *result,
				       const struct keystroke *input)
{
	(void)ui;
	(void)result;
	return scroll_move(state, input) ? OUTCOME_REDRAW : OUTCOME_IGNORED;
}

view_list *ui_views(const struct ui *ui);
const struct view *ui_top_view(const struct ui *ui);
/* The view that the top one was opened over, or the top one if it is alone. */
const struct view *ui_view_beneath(const struct ui *ui);

/* In `draw` and `act`: the scope that the result was made for. */
const struct view_scope *ui_scope(const struct ui *ui);

/* The search as it has been typed so far, for a view that has no query to wait for. */
const char *ui_search(const struct ui *ui);

/* In `draw`: why the selection has no samples and what to do, or NULL if it has some. */
const char *ui_why_empty(const struct ui *ui);

/* In `draw`: shows a key in the footer, most useful first. Help and quit are always there. */
void ui_hint(struct ui *ui, unsigned action, const char *label);

/* In `draw`: q would be typed as text now, so the footer offers Ctrl-C to quit. */
void ui_hint_typing(struct ui *ui);

/* In `draw`: takes a row off the bottom for the advice, if there is any. */
void ui_draw_advice(struct ui *ui, struct area *area);

/* In `draw`: the free end of the row of tabs, for a word on the view's mode. It may be empty. */
struct area ui_corner(const struct ui *ui);

/* The rest are for `act`. Each brings about the query that it needs. */

enum focus_kind {
	FOCUS_FUNCTION,
	FOCUS_OBJECT,
	FOCUS_PROCESS,
	FOCUS_THREAD,
	FOCUS_CPU,
	FOCUS_CODE_PAGE_SIZE,
	FOCUS_DATA_PAGE_SIZE,
};

/* Narrows every view until Esc. `value` goes into the selection. The header shows the kind and
 * the name, as in "thread worker 4122". */
void ui_focus(struct ui *ui, enum focus_kind kind, uint64_t value, const char *name);

/* How many times Esc can widen the focus or the range. Also for `draw`. */
size_t ui_focus_depth(const struct ui *ui);

/* Narrows every view to a range until Esc. */
void ui_choose_range(struct ui *ui, uint64_t from_ns, uint64_t to_ns);
void ui_set_baseline(struct ui *ui, uint64_t from_ns, uint64_t to_ns);

/* Keeps the memory budget from giving this function's number to another. */
void ui_pin_function(struct ui *ui, uint32_t function);

/* Switches to a tab, or opens a pane, whose `open` gets the argument. */
void ui_open(struct ui *ui, const struct view *view, const void *argument);

/* A message above the footer, until the next key. */
PRINTF_LIKE(3) void ui_say(struct ui *ui, unsigned style, const char *format, ...);

void ui_quit(struct ui *ui);
