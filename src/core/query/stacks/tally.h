/* Sums by function and by call, kept up to date as a selection moves. */
#pragma once

#include "core/query/queries.h"

enum {
	TALLY_PAGE_SIZES = 4
};

struct function_tally {
	struct weight self;
	struct weight total;
};

struct page_size_periods {
	uint64_t periods[TALLY_PAGE_SIZES];
};

struct call_tally {
	uint32_t caller;
	uint32_t callee;
	struct weight weight;
};

struct tally {
	struct window window;
	struct weight all;
	/* By how the stacks ended. Time that no sample covered is in none of them. */
	struct weight stack_ends[STACK_END_COUNT];
	uint64_t page_sizes[TALLY_PAGE_SIZES];
	ARRAY(struct function_tally) functions;
	ARRAY(struct page_size_periods) pages; /* By function. */
	ARRAY(struct call_tally) calls;
	struct small_map call_numbers; /* By hash_pair; after a collision, by the next free key. */
};

/* Valid until the next query. Two are kept, so a selection and its baseline both stay cheap. */
const struct tally *tally_for(struct queries *queries, const struct selection *selection);
void tally_free(struct tally *tally);
