/* A seeded source with every kind of state that outlasts its record. Processes fork, exec and exit
 * and their pids come round again; threads switch, wait and are renamed; libraries are mapped at
 * random places and named only once; a JIT uses its addresses again; counters are polled. */
#pragma once

#include "core/record/source.h"

enum {
	WORKDAY_PID = 100,
	/* It blocks in its first turn, and never runs again. */
	WORKDAY_SLEEPER_TID = 101,
	WORKDAY_CLOCK_EVENT = 0,
	WORKDAY_WAIT_EVENT = 1,
};

struct workday {
	uint64_t seed;
	uint64_t turns; /* Each is a millisecond, with a sample. */
};

struct source *workday_open(struct workday day);
