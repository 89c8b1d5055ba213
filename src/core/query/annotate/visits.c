#include "core/query/annotate/visits.h"

struct weight visits_self(const visit_list *visits)
{
	struct weight self = {0};
	ARRAY_EACH(visit, visits)
		if (visit->callee == NO_ID)
			weight_add(&self, visit->weight);
	return self;
}

static uint64_t scale(uint64_t amount, uint64_t part, uint64_t whole)
{
	return (uint64_t)(((__uint128_t)amount * part + whole / 2) / whole);
}

static struct weight smaller(struct weight first, struct weight second)
{
	return (struct weight){MIN(first.samples, second.samples),
			       MIN(first.period, second.period)};
}

void visits_spread_like(visit_list *visits, const visit_list *exact)
{
	const struct weight self = visits_self(visits);
	const uint64_t exact_period = visits_self(exact).period;
	if (!exact_period)
		return;
	visit_list spread = {0};
	struct visit *first = visits->items;
	const struct visit *end = visits->items + visits->count;
	struct weight given = {0};
	uint64_t passed = 0;
	ARRAY_EACH(place, exact) {
		/* Rounding the running total leaves no remainder. */
		passed += place->weight.period;
		const struct weight due = {scale(self.samples, passed, exact_period),
					   scale(self.period, passed, exact_period)};
		while (first < end && (first->callee != NO_ID || weight_is_zero(first->weight)))
			first++;
		for (struct visit *from = first;
		     from < end && !weight_is_zero(weight_minus(due, given)); from++) {
			const struct weight part = smaller(from->weight, weight_minus(due, given));
			if (from->callee != NO_ID || weight_is_zero(part))
				continue;
			ARRAY_PUSH(&spread, (struct visit){place->node, from->outer, NO_ID, part});
			from->weight = weight_minus(from->weight, part);
			weight_add(&given, part);
		}
	}
	ARRAY_EACH(visit, visits)
		if (visit->callee != NO_ID)
			ARRAY_PUSH(&spread, *visit);
	ARRAY_FREE(visits);
	*visits = spread;
}
