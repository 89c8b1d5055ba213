/* What a view is, and what it may ask of the frame around it.
 *
 * `query` runs on the profile's thread, on a copy of the view's state, and leaves a result that
 * stands alone. `draw` and `act` run on the screen's thread and see only that result. */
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
	bool off_cpu;           /* The event weighs waits, in nanoseconds. */
	bool live;              /* The target's processes run on this machine now. */
	bool ended;
	uint32_t function;         /* What Annotate was opened on. */
	char search[SEARCH_BYTES]; /* This view's; "" for none. */
	int width;                 /* Of the area that `draw` gets. */
	int height;
	const void *subject; /* What a view without a profile shows. */
};

enum outcome {
	OUTCOME_IGNORED, /* The frame may have a use for the key. */
	OUTCOME_REDRAW,
	OUTCOME_REFRESH, /* Query again for details. The rows stay, so keys go on acting. */
	OUTCOME_RELOAD,  /* Query again for other rows. Later keys wait for them. */
};

/* Only `draw` is required. A result starts as zeroes, and is never NULL in `draw` or `act`. */
struct view {
	const char *manual_section; /* A heading of ptop-analysis(7) or ptop(1), in any case. */
	bool searches;              /* `/` edits scope.search. */
	size_t state_size; /* Plain data that starts as zeroes: it is copied and never freed. */
	size_t result_size;
	void (*query)(struct queries *queries, const struct view_scope *scope, const void *state,
		      void *result);
	void (*release)(void *result); /* Frees what it holds. */
	void (*draw)(struct ui *ui, void *state, const void *result, struct area area);
	/* Gets each key before the frame does. */
	enum outcome (*act)(struct ui *ui, void *state, const void *result,
			    const struct keystroke *input);
};

const struct view *view_of(enum view_id id);
const char *view_name(enum view_id id);

/* In `draw` and `act`: the scope that the result was made for. */
const struct view_scope *ui_scope(const struct ui *ui);

/* In `draw`: why the selection has no samples and what to do, or NULL if it has some. */
const char *ui_why_empty(const struct ui *ui);

/* In `draw`: teaches a key in the footer, most useful first. Help and quit are always there. */
void ui_hint(struct ui *ui, enum action action, const char *label);

/* In `draw`: takes a row off the bottom for the first finding or warning, if there is one. */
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

/* Switches to a tab, or opens another view over this one until Esc. */
void ui_open(struct ui *ui, enum view_id id);

/* Opens Annotate with a fresh state. */
void ui_annotate(struct ui *ui, uint32_t function);
void ui_open_manual(struct ui *ui, const char *section);

/* Runs the huge-page trial on a thread, in a pane that shows its question and its progress. */
void ui_try_huge_pages(struct ui *ui, int32_t pid);

/* A message above the footer, until the next key. */
PRINTF_LIKE(3) void ui_say(struct ui *ui, unsigned style, const char *format, ...);

/* Asks in the footer. `answered` is not called after Esc, nor after a no. */
typedef void ui_answer(struct ui *ui, const char *text);
void ui_prompt(struct ui *ui, const char *question, const char *suggestion, ui_answer *answered);
void ui_confirm(struct ui *ui, const char *question, ui_answer *answered);
