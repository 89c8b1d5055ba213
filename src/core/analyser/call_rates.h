/* Estimates how often each function calls and returns, from the instructions that its precise
 * samples fall on. That says how far to trust a stack taken a little later, at the interrupt. */
#pragma once

#include "core/base/array.h"
#include "core/unwind/call_sites.h"

/* Counts of one function's samples. */
struct call_rate {
	uint32_t samples;
	uint32_t stack_moves; /* Those at a call, return, push or pop. */
	uint32_t returns;     /* Those at a return, unless the interrupt is known to have come
				 elsewhere. */
	uint32_t reentries;   /* By the interrupt it had returned, and was being called again. */
	uint32_t callers_compared; /* Those whose caller was compared with `last_caller`. */
	uint32_t caller_changes;
	uint64_t last_caller;
	bool recurses; /* It was seen twice on a stack, no further apart than a skid reaches. */
};

/* All zeroes is an empty table. */
struct call_rates {
	struct map number_of; /* From a function to its index in `all`, plus 1. */
	ARRAY(struct call_rate) all;
	uint64_t samples;
};

void call_rates_deinit(struct call_rates *rates);

/* Counts a sample at an instruction of this kind. The result lasts until the next call. */
struct call_rate *call_rates_add(struct call_rates *rates, struct function_bounds function,
				 enum x86_kind kind);

/* Whether the function has at least this many samples, and they show that it seldom calls or
 * returns. */
bool call_rate_is_low(const struct call_rate *rate, uint32_t least_samples);

/* Whether the function is likely to return and be called again within a skid. */
bool call_rates_may_reenter(const struct call_rates *rates, const struct call_rate *rate);

/* Counts a sample's caller, and says whether the function's callers vary. */
bool call_rate_callers_vary(struct call_rate *rate, uint64_t caller);
