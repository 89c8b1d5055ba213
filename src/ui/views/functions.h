/* The state and the result of the Functions view, which its keys and its drawing share. */
#pragma once

#include "core/query/stacks/calls.h"
#include "core/query/stacks/hottest.h"
#include "core/query/stacks/ranking.h"
#include "core/query/stacks/trends.h"
#include "ui/views/views.h"

enum {
	FUNCTIONS_GROUP = ACTION_OWN,
	FUNCTIONS_FOCUS_OBJECT,
	FUNCTIONS_FOCUS_PAGE_SIZE,
};

enum call_pane {
	PANE_CALLERS,
	PANE_CALLEES,
	PANE_COUNT
};

enum {
	TRAIL_LENGTH = 64
};

struct functions_state {
	struct list list;
	enum grouping grouping;
	enum ranking_order order;
	bool in_calls; /* The keys are in `pane`, and not in the list. */
	enum call_pane pane;
	struct list panes[PANE_COUNT];
	/* The functions walked through, which Esc returns to. */
	struct {
		uint32_t function;
		enum call_pane pane;
	} trail[TRAIL_LENGTH];
	size_t trail_length;
	/* The list of groups that Enter came from. Esc returns to it at that depth of focus. */
	enum grouping entered;
	struct list entered_list;
	size_t entered_depth;
};

struct functions_result {
	struct ranking ranking;
	enum ranking_order order;
	bool many_processes;
	bool system_wide;
	struct hottest waits; /* For an event of waits, whose self time is all in the scheduler. */
	/* These are for the row under the cursor and those around it. */
	uint32_t calls_function;
	struct calls calls;
	size_t first_trend;
	ARRAY(struct trend) trends;
};

struct rows functions_rows(const struct functions_result *result);
struct rows functions_pane_rows(const struct functions_result *result, enum call_pane pane);
enum grouping functions_next_grouping(const struct functions_result *result);

void functions_draw(const struct view_context *view, struct area area);
