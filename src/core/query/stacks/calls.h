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
	struct weight total;            /* Of the function. */
	ARRAY(struct call_row) callers; /* Heaviest first. */
	ARRAY(struct call_row) callees;
};

void calls_query(struct queries *queries, const struct selection *selection, uint32_t function,
		 struct calls *calls);
void calls_deinit(struct calls *calls);

/* For asking about many functions: after one pass over all calls, each costs only its own calls.
 * It is valid until the next query. */
struct call_index {
	const struct code *code;
	const struct tally *tally;
	/* For each function, a list of the calls to it and one of those from it. */
	struct call_links *first; /* By function. */
	struct call_links *next;  /* By call. */
};

struct call_index call_index_build(struct queries *queries, const struct selection *selection);
void call_index_deinit(struct call_index *index);
void call_index_query(const struct call_index *index, uint32_t function, struct calls *calls);

/* Every call in the selection, heaviest first. */
table_query call_pairs_query;
