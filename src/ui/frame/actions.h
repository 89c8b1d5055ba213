/* The one table behind the keys, the footer, the help and the manual's KEYS section. */
#pragma once

#include "core/base/buffer.h"

/* The tabs come first. */
enum view_id {
	VIEW_FUNCTIONS,
	VIEW_FLAME,
	VIEW_PAGES,
	VIEW_TIMELINE,
	VIEW_THREADS,
	VIEW_OVERHEAD,
	VIEW_FINDINGS,
	VIEW_TAB_COUNT,
	VIEW_ANNOTATE = VIEW_TAB_COUNT,
	VIEW_HELP,
	VIEW_MANUAL,
	VIEW_OUTPUT,
	VIEW_TRIAL,
	VIEW_PICKER,
	VIEW_DIFF,
	VIEW_COUNT,
	VIEW_ANY = VIEW_COUNT,
};

enum action {
	ACTION_NONE,
	ACTION_CLICK,
	ACTION_VIEW, /* input.key tells which. */
	ACTION_NEXT_VIEW,
	ACTION_PREVIOUS_VIEW,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_LEFT,
	ACTION_RIGHT,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_HOME,
	ACTION_END,
	ACTION_ENTER,
	ACTION_BACK,
	ACTION_SEARCH,
	ACTION_NEXT,
	ACTION_PREVIOUS,
	ACTION_SORT,
	ACTION_FOCUS,
	ACTION_EVENT,
	ACTION_INLINED,
	ACTION_PAUSE,
	ACTION_WHOLE_RUN,
	ACTION_EARLIER,
	ACTION_LATER,
	ACTION_ZOOM_IN,
	ACTION_ZOOM_OUT,
	ACTION_BASELINE,
	ACTION_DIFFERENCE,
	ACTION_ANNOTATE,
	ACTION_HUGE_PAGES,
	ACTION_SAVE,
	ACTION_OUTPUT,
	ACTION_HELP,
	ACTION_MANUAL,
	ACTION_REDRAW,
	ACTION_QUIT,
	/* The huge-page trial */
	ACTION_YES,
	ACTION_NO,
	/* Functions */
	ACTION_GROUP,
	ACTION_FOCUS_OBJECT,
	ACTION_FOCUS_PAGE_SIZE,
	/* Flame */
	ACTION_REVERSE,
	ACTION_WIDTHS,
	/* Pages */
	ACTION_PAGES_SIDE,
	ACTION_PAGES_LAYOUT,

	/* Timeline */

	/* Threads */

	/* Annotate */
	ACTION_ANNOTATE_MODE,
	ACTION_ANNOTATE_UNFOLD,
};

/* A key is a Unicode character or one of these. */
enum {
	INPUT_ENTER = '\n',
	INPUT_TAB = '\t',
	INPUT_ESCAPE = 0x1b,
	INPUT_BACKSPACE = 0x7f,
	INPUT_UP = 0x110000,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACK_TAB,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
	INPUT_CLICK,
};

#define INPUT_CONTROL(letter) ((letter)&0x1f)

struct keystroke {
	uint32_t key;
	enum action action;
	int x; /* Of a click, on the canvas. */
	int y;
};

struct binding {
	enum view_id view;
	enum action action;
	uint32_t keys[8]; /* The footer shows the first. */
	/* A few words; more, after a newline, for the manual only. NULL shares the row above's. */
	const char *help;
};

/* The binding for each index from 0, then NULL. */
const struct binding *actions_binding(size_t index);

/* A view's own bindings come before those of VIEW_ANY. */
enum action actions_for_key(enum view_id view, uint32_t key);

/* The first key for an action, or 0. */
uint32_t actions_key(enum view_id view, enum action action);

void actions_name_key(uint32_t key, struct buffer *out);
/* The keys of a binding, with those of the bindings that share its help. */
void actions_name_keys(size_t index, struct buffer *out);

/* The body of the KEYS section of ptop(1), in man(7) macros. */
void actions_write_manual(struct buffer *out);
