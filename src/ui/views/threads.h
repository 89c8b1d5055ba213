/* What the parts of the Threads view share. */
#pragma once

#include "core/query/stacks/hottest.h"
#include "core/query/time/gaps.h"
#include "core/query/time/threads.h"
#include "ui/views/views.h"

enum {
	THREADS_GROUP = ACTION_OWN,
};

/* The three in the middle are those of a thread's track, moved up by one. */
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
	uint32_t subject; /* The row that the next two are of. */
	struct hottest runs;
	struct hottest waits;
	bool has_waits;
};

struct rows threads_rows(const struct thread_table *table);

/* "worker 4122" */
struct sentence threads_row_name(const struct thread_row *row, enum threads_level level);

int threads_strip_columns(int width);
void threads_draw(struct ui *ui, void *state, const void *result, struct area area);
