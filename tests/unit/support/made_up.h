/* A profile of seeded stacks, kept beside it in plain form so that answers can be counted out. */
#pragma once

#include "core/query/queries.h"

enum {
	MADE_UP_DEPTH = 12
};

struct plain_sample {
	uint32_t functions[MADE_UP_DEPTH]; /* Outermost first. Function 7 is named f7. */
	uint32_t depth;
	uint64_t time_ns;
	uint64_t period;
	int32_t cpu;
};

struct made_up {
	struct queries queries;
	ARRAY(struct plain_sample) samples;
	uint32_t function_count;
	uint32_t sites; /* The addresses in use in each function. 2 at first; up to 48. */
	int32_t exited_threads;
	uint64_t step_ns; /* From one sample to the next. A millisecond at first. */
	uint64_t seed;
};

void made_up_init(struct made_up *made_up, uint32_t function_count, uint64_t budget_bytes);
void made_up_deinit(struct made_up *made_up);

void made_up_add(struct made_up *made_up, size_t count);

/* The sampled thread exits, and another takes over. */
void made_up_replace_thread(struct made_up *made_up);

/* The number in a function's name, or NO_ID for a mark. */
uint32_t made_up_number(const char *name);
