/* The workload behind `ptop demo`: a make-believe database with something to find in every view. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* A function that keeps its own name, code and frame. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

INLINED double seconds_on(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Repeats the statement that follows for this much CPU time, so shares are the same on any machine.
 */
#define FOR_CPU_SECONDS(seconds)                                                                   \
	for (const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds);                   \
	     seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)

INLINED uint64_t churn(uint64_t value, uint32_t turns)
{
	for (; turns; turns--) {
		value = value * value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
	return value;
}

/* Parses and sorts rows; then indexes them, or from the second phase on compresses them. */
void load_batch(bool compressing);

/* Runs code that is spread over many small pages. */
void apply_rules(void);

/* Generates code on a huge page, and names it in a perf map. */
bool jit_compile(void);
void jit_run_query(void);
void jit_remove_map(void);
