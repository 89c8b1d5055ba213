/* Sums entries by stack, then visits each node under them once, however many stacks share it. */
#pragma once

#include "core/query/queries.h"

struct stack_sums {
	struct queries *queries;
	ARRAY(struct weight) weights;
	uint64_t *touched; /* A bit for each node. */
	size_t word;       /* The visit has come down to here. */
};

/* No other sums may be open, and the visit must be run to its end. */
struct stack_sums stack_sums_start(struct queries *queries);
void stack_sums_add(struct stack_sums *sums, uint32_t stack, struct weight weight);

/* The next node, children before their parent, with the weight in and under it.
 * False at the end, where it frees the sums. */
bool stack_sums_next(struct stack_sums *sums, uint32_t *node, struct weight *total);

/* Sums wrap around, so adding this takes the weight away. */
static inline struct weight weight_negated(struct weight weight)
{
	return (struct weight){-weight.samples, -weight.period};
}
