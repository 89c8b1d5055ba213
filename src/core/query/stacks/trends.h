/* How a function's samples are spread over time, for the sparklines of the Functions view. */
#pragma once

#include "core/query/queries.h"

enum {
	TREND_STEPS = 8
};

/* A function's self period in equal steps of the selection's range. */
struct trend {
	uint32_t function;
	uint64_t period[TREND_STEPS];
};

/* Fills in the trends whose `function` the caller has set. */
void trends_query(struct queries *queries, const struct selection *selection, struct trend *trends,
		  size_t count);
