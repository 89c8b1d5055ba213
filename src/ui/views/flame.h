/* The state and the result of the Flame view. The root is at the top. */
#pragma once

#include "core/query/stacks/calltree.h"
#include "ui/views/views.h"

enum {
	FLAME_REVERSE = ACTION_OWN,
	FLAME_WIDTHS,
};

enum {
	FLAME_DEEPEST = 1024
};

/* The functions that lead from the root to a node. Unlike an index, it outlasts a result. */
struct flame_path {
	uint32_t functions[FLAME_DEEPEST];
	uint32_t length;
};

struct flame_state {
	bool bottom_up;
	bool baseline_widths; /* While the difference is shown. */
	struct flame_path zoom;
	bool was_zoomed[FLAME_DEEPEST + 1]; /* The depths that Esc steps back through. */
	bool chosen;                        /* Otherwise the cursor is where the hot path forks. */
	struct flame_path cursor;
	int top; /* The depth in the first row. */
	struct area area;
};

/* A node's place on screen. It is not shown if its width is 0. */
struct flame_box {
	int x;
	int width;
	int children_width; /* Of its children together, with those too narrow to show. */
	double change;      /* In points since the baseline, or NAN. */
	bool changed;       /* By more than noise. */
};

struct flame_result {
	struct calltree tree;
	struct flame_box *boxes; /* One for each node. */
	bool bottom_up;
	bool of_baseline; /* The tree is the baseline's. */
	int depth;        /* Of the deepest box. */
	bool has_narrow;  /* Some cells stand for frames that are not shown. */
	double largest_change;
};

/* The node under the cursor, or its nearest ancestor that is shown. The tree must have a root. */
uint32_t flame_cursor(const struct flame_state *state, const struct flame_result *result);

void flame_draw(const struct view_context *view, struct area area);
