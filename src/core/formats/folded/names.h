/* What a name in folded stacks looks like. ptop and perf start a line with its thread; most other
 * tools start it with a function. */
#pragma once

#include <stdbool.h>

enum folded_look {
	FOLDED_LOOKS_UNCLEAR,
	FOLDED_LOOKS_THREAD,      /* As a tool marks threads and processes. */
	FOLDED_LOOKS_PLAIN_CODE,  /* As `event_loop` or `doWork`: programs are named so too. */
	FOLDED_LOOKS_LIKELY_CODE, /* A thread might have such a name too. */
	FOLDED_LOOKS_CODE,
};

enum folded_look folded_look_of(const char *name);

/* Whether it is a function that programs or threads are known to start in. */
bool folded_is_root(const char *name);

/* Whether it reads as a tool's message: `Samples:`, `total`, `Collecting for process`. */
bool folded_is_prose(const char *name);
