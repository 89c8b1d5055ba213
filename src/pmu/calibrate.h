/* Measures what one sample costs the thread that it interrupts, by sampling the calling thread. */
#pragma once

#include "pmu/event.h"

/* Takes about 5 ms of CPU time. UNKNOWN if it saw too few samples to tell. */
uint64_t calibrate_sample_ns(const struct kernel *kernel, const struct event *event);
