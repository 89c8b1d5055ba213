/* Sums entries by stack, then visits each node under them once, however many stacks share it. */
#pragma once

#include "core/query/queries.h"

enum {
	STACK_SUMS_BATCH = 128
};

struct stack_sum {
	uint32_t node;
	struct weight total; /* In and under it. */
};

struct stack_sums {
	struct queries *queries;
	ARRAY(struct weight) weights;
	uint64_t *touched; /* A bit for each node. */
	size_t word;       /* The visit has come down to here. */
};

/* No other sums may be open, and the visit must be run to its end. */
struct stack_sums stack_sums_start(struct queries *queries);
void stack_sums_add(struct stack_sums *sums, uint32_t stack, struct weight weight);

/* Gives the next nodes, children before their parent. Returns how many, and 0 at the end, where it
 * frees the sums. */
size_t stack_sums_next(struct stack_sums *sums, struct stack_sum batch[STACK_SUMS_BATCH]);
