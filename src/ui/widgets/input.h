/* Keys and clicks, and the actions that they stand for in every view. */
#pragma once

#include "core/base/buffer.h"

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
	ACTION_REDRAW, /* Handled in terminal_read. */
	ACTION_QUIT,
	ACTION_OWN, /* A view numbers the actions that only it has from here. */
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
	unsigned action; /* An enum action, or one of the view's own. */
	int x;           /* Of a click, on the canvas. */
	int y;
};

/* Applies a key to a line of typed text. False if the key is not for typing. */
bool input_edit_text(char *typed, size_t size_bytes, uint32_t key);
