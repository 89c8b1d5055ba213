/* The bottom row, which shows the keys that are most useful now. */
#pragma once

#include "ui/frame/focus.h"

struct view_stack;

struct hint {
	unsigned action;
	struct label label;
};

/* What the top view asked for as it drew. All zeroes is an empty one. */
struct footer {
	ARRAY(struct hint) hints;
	bool typing; /* The view would take q as text, so the footer offers Ctrl-C to quit. */
};

/* Give the most useful first. Help and quit are always there, and no action comes twice. */
void footer_hint(struct footer *footer, unsigned action, const char *label);

/* Adds the hints that suit every view, and draws as many as fit. */
void footer_draw(struct footer *footer, const struct view_stack *stack, const struct focus *focus,
		 const struct ui_status *status, struct area line);
