/* Who calls whom. */
#pragma once

#include "core/query/queries.h"

struct call_row {
	uint32_t function;
	const char *name;
	struct weight weight; /* Samples with this call on their stack, each counted once. */
};

/* Its shares are of `struct calls`'s total. */
extern const struct column CALL_COLUMNS[];

/* With recursion a sample can lie under several callers, so shares may add up past the total. */
struct calls {
	uint32_t function;
	struct weight total;            /* Of the function. */
	ARRAY(struct call_row) callers; /* Heaviest first. */
	ARRAY(struct call_row) callees;
};

void calls_query(struct queries *queries, const struct selection *selection, uint32_t function,
		 struct calls *calls);
/* The same in one pass, for an array that is all zeroes but for each `function`. */
void calls_query_many(struct queries *queries, const struct selection *selection,
		      struct calls *calls, size_t count);
void calls_deinit(struct calls *calls);

/* Every call in the selection, heaviest first. */
table_query call_pairs_query;
