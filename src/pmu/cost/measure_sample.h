/* Measures what one sample costs the thread that it interrupts, by sampling the calling thread. */
#pragma once

#include "pmu/events/event.h"

struct sample_cost {
	uint64_t whole_ns;
	uint64_t untimed_ns; /* What a patched kernel does not time. On any other, the whole. */
};

/* Takes about 5 ms of CPU time. UNKNOWN if it saw too few samples to tell. */
struct sample_cost measure_sample(const struct kernel *kernel, const struct event *event,
				  bool patched);
