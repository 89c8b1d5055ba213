/* Measures what one sample costs the thread that it interrupts, by sampling the calling thread. */
#pragma once

#include "pmu/event.h"

/* Whether there is locked memory left for its ring. */
bool calibrate_has_room(const struct kernel *kernel);

/* Takes about 5 ms of CPU time. UNKNOWN if it saw too few samples to tell. */
uint64_t calibrate_sample_ns(const struct kernel *kernel, const struct event *event);
