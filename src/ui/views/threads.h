/* The state and the result of the Threads view, which its keys and its drawing share. */
#pragma once

#include "core/query/stacks/hottest.h"
#include "core/query/time/threads.h"
#include "ui/views/views.h"

enum {
	THREADS_GROUP = ACTION_OWN,
};

enum threads_order {
	BY_SHARE,
	BY_RUNNING,
	BY_PREEMPTED,
	BY_BLOCKED,
	BY_NUMBER,
	THREADS_ORDER_COUNT
};

struct threads_state {
	bool level_chosen;
	enum threads_level level;
	enum threads_order order;
	struct list lists[LEVEL_COUNT];
};

struct threads_result {
	struct thread_table table;
	enum threads_order order;
	bool lossy;
	uint32_t pane_row; /* The id of the row that `runs` and `waits` are for. */
	struct hottest runs;
	struct hottest waits;
	bool has_waits;
};

/* The heading of the column that gives this order. */
static inline const char *threads_order_heading(enum threads_level level, enum threads_order order)
{
	static const char *const HEADINGS[] = {"Share", "Run", "Preempt", "Blocked"};
	static const char *const NUMBERS[LEVEL_COUNT] = {"TID", "PID", "Number"};
	return order == BY_NUMBER ? NUMBERS[level] : HEADINGS[order];
}

int threads_strip_columns(const struct thread_table *table, int width);
void threads_draw(const struct view_context *view, struct area area);
