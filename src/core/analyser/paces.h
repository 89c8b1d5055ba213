/* How often each function calls and returns. Exact addresses show that whatever the skid, and it
 * says how far the stack of a later interrupt can be trusted. */
#pragma once

#include "core/base/array.h"
#include "core/unwind/call_sites.h"

/* Counts of one function's samples. */
struct pace {
	uint32_t samples;
	uint32_t moves;     /* At a call, return, push or pop. */
	uint32_t returns;   /* At a return, unless the interrupt is known to have come elsewhere. */
	uint32_t comebacks; /* At the interrupt it had returned, and another call was at hand. */
	uint32_t compared;  /* Their callers were compared with the last ones, */
	uint32_t changes;   /* and differed. */
	uint64_t last_callers;
	bool nests; /* It was seen twice on a stack, no further apart than a skid reaches. */
};

/* All zeroes is a new one. */
struct paces {
	struct map number_of; /* From a function to its place in `all`, plus 1. */
	ARRAY(struct pace) all;
	uint64_t samples;
};

void paces_deinit(struct paces *paces);

/* Counts a sample at an instruction of this kind. The result lasts until the next call. */
struct pace *paces_add(struct paces *paces, struct function_bounds function, enum x86_kind kind);

/* The function's samples so far if it seldom calls or returns, and otherwise 0. */
uint32_t pace_lingering_samples(const struct pace *pace);

/* Whether the function is apt to return and be called again within a skid. */
bool paces_comes_back(const struct paces *paces, const struct pace *pace);

/* Notes a sample's callers, as any number that stands for them, and says whether they vary. */
bool pace_callers_vary(struct pace *pace, uint64_t callers);
