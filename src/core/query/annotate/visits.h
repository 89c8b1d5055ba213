/* The ways in which the selected samples pass through the annotated function. */
#pragma once

#include "core/query/selection.h"

struct visit {
	uint32_t node;   /* The innermost stack node in the function. */
	uint32_t outer;  /* The next one, in a recursion; otherwise STACK_ROOT. */
	uint32_t callee; /* NO_ID if the sample was in the function itself. */
	struct weight weight;
};

typedef ARRAY(struct visit) visit_list;

/* The weight of the samples in the function itself. */
struct weight visits_self(const visit_list *visits);

/* Redistributes the self samples over the instructions, in the proportions of `exact`. Their sum
 * and their callers do not change, so the function keeps the share that other views show. */
void visits_spread_like(visit_list *visits, const visit_list *exact);
