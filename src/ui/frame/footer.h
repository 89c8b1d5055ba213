/* The bottom row, which shows the keys that are most useful now. */
#pragma once

#include "ui/frame/buttons.h"
#include "ui/frame/focus.h"
#include "ui/frame/stack.h"

struct hint {
	unsigned action;
	char label[32];
};

/* What the top view asked for as it drew. All zeroes is an empty one. */
struct footer {
	ARRAY(struct hint) hints;
	bool typing; /* The view takes q as text. */
};

/* Only the first hint for an action counts. */
void footer_hint(struct footer *footer, unsigned action, const char *label);

/* Adds the hints that suit every view, and draws as many as fit. */
void footer_draw(struct footer *footer, const struct view_stack *stack, const struct focus *focus,
		 const struct ui_status *status, struct buttons *buttons, struct area line);
