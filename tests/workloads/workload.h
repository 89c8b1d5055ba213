/* What the workloads share. They measure their own CPU time, so load does not change the answer. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that keeps its own name, code and frame. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

INLINED double cpu_seconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A chain of dependent multiplications: as fast at any address or alignment. */
INLINED void spin(uint64_t turns)
{
	for (uint64_t value = 3; turns; turns--) {
		value = value * value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

/* Spends this much CPU time, nearly all of it in the calling function itself. */
INLINED void burn(double seconds)
{
	for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		spin(100000);
}

INLINED double seconds_argument(int count, char **arguments, double otherwise)
{
	return count > 1 ? strtod(arguments[1], NULL) : otherwise;
}

/* Tells a test that waits for it that the workload may be attached to. */
INLINED void say_ready(void)
{
	if (getenv("WORKLOAD_SAYS_READY")) {
		puts("ready");
		fflush(stdout);
	}
}
