/* How far a run has come. The model's times count from the start of sampling. */
#pragma once

#include <stdint.h>

struct run_clock {
	uint64_t start_ns; /* On the records' clock. */
	uint64_t now_ns;   /* From the start to the latest record. */
};

/* Converts a record's time. One from before sampling began becomes 0. */
static inline uint64_t clock_since_start(struct run_clock clock, uint64_t time_ns)
{
	return time_ns > clock.start_ns ? time_ns - clock.start_ns : 0;
}
