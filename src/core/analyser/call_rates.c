#include "core/analyser/call_rates.h"

enum {
	MOST_FUNCTIONS = 1 << 16,
	/* A rate is low if at most one sample in this many is at a stack move. */
	LOW_RATE_SAMPLES_PER_MOVE = 64,
	/* If one in this many of all samples is at its return, it is called about once a skid. */
	SKID_INSTRUCTIONS = 128,
	SAMPLES_PER_REENTRY = 18,
	SAMPLES_PER_CHANGE = 8,
};

void call_rates_deinit(struct call_rates *rates)
{
	map_deinit(&rates->number_of);
	ARRAY_FREE(&rates->all);
	*rates = (struct call_rates){0};
}

struct call_rate *call_rates_add(struct call_rates *rates, struct function_bounds function,
				 enum x86_kind kind)
{
	if (rates->all.count >= MOST_FUNCTIONS || rates->samples >= UINT32_MAX)
		call_rates_deinit(rates);
	struct call_rate *rate =
		MAP_ITEM(&rates->number_of, function.start + hash_number(function.size),
			 &rates->all, (struct call_rate){0});
	rates->samples++;
	rate->samples++;
	rate->stack_moves += x86_moves_stack(kind) || kind == X86_UNREADABLE;
	return rate;
}

bool call_rate_is_low(const struct call_rate *rate, uint32_t least_samples)
{
	return rate->samples >= least_samples &&
	       (uint64_t)rate->stack_moves * LOW_RATE_SAMPLES_PER_MOVE <= rate->samples;
}

bool call_rates_may_reenter(const struct call_rates *rates, const struct call_rate *rate)
{
	return (uint64_t)rate->reentries * SAMPLES_PER_REENTRY >= rate->samples ||
	       (rate->returns > 1 && (uint64_t)rate->returns * SKID_INSTRUCTIONS >= rates->samples);
}

bool call_rate_callers_vary(struct call_rate *rate, uint64_t caller)
{
	rate->caller_changes += rate->callers_compared++ && caller != rate->last_caller;
	rate->last_caller = caller;
	return (uint64_t)rate->caller_changes * SAMPLES_PER_CHANGE >= rate->callers_compared;
}
