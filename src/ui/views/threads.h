/* The state and the result of the Threads view, which its keys and its drawing share. */
#pragma once

#include "core/query/stacks/hottest.h"
#include "core/query/time/thread_columns.h"
#include "ui/views/views.h"

enum {
	THREADS_GROUP = ACTION_OWN,
};

struct threads_state {
	bool level_chosen;
	enum threads_level level;
	unsigned order; /* How many times `s` was pressed. */
	struct list lists[LEVEL_COUNT];
};

struct threads_result {
	struct thread_table table;
	const struct column *sorted;
	bool lossy;
	uint32_t pane_row; /* The id of the row that `runs` and `waits` are for. */
	struct hottest runs;
	struct hottest waits;
	bool has_waits;
};

/* The heading of the column that numbers the rows. */
static inline const char *threads_number_heading(enum threads_level level)
{
	return level == LEVEL_THREADS ? "TID" : level == LEVEL_PROCESSES ? "PID" : "Number";
}

int threads_strip_columns(const struct thread_table *table, int width);
void threads_draw(struct ui *ui, void *state, const void *result, struct area area);
