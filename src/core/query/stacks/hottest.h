/* The few heaviest functions of a selection, or the functions that it waited in. */
#pragma once

#include "core/query/queries.h"

enum {
	HOTTEST_COUNT = 12
};

struct hot_function {
	uint32_t function;
	const char *name;
	enum frame_kind object_kind;
	uint64_t period;
};

struct hottest {
	struct weight all;
	size_t count;
	struct hot_function functions[HOTTEST_COUNT]; /* Heaviest first. */
};

void hottest_query(struct queries *queries, const struct selection *selection,
		   struct hottest *hottest);

/* Its Time column holds only for an event that weighs nanoseconds. */
struct table hottest_table(const struct hottest *hottest);

/* The function that a sample is attributed to: its leaf. Every wait ends in the scheduler, so a
 * wait is attributed to the nearest caller outside the kernel and the C library, or in a kernel
 * thread to the scheduler's caller. */
uint32_t hottest_function_of(const struct profile *profile, const struct entry *entry,
			     bool is_wait);

/* The selection with its event changed to one that weighs waits. False if there is none. */
bool selection_of_waits(const struct profile *profile, const struct selection *selection,
			struct selection *waits);
