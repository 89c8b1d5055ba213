/* clock_reader: for each tenth of a second, prints the time at its end and the percentage of it
 * that interrupts took. The loop does nothing but read the clock, so an interrupt shows as a gap.
 */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

/* A longer gap is another task's turn, and no part of this one's time. */
enum {
	SHORTEST_GAP_NS = 500,
	LONGEST_GAP_NS = 300000,
	STRETCH_NS = 100000000,
	SECOND_NS = 1000000000
};

static int64_t now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND_NS + time.tv_nsec;
}

int main(void)
{
	for (;;) {
		int64_t own_ns = 0;
		int64_t gaps_ns = 0;
		int64_t last = now_ns();
		while (own_ns < STRETCH_NS) {
			const int64_t gap = now_ns() - last;
			last += gap;
			own_ns += gap < LONGEST_GAP_NS ? gap : 0;
			gaps_ns += gap > SHORTEST_GAP_NS && gap < LONGEST_GAP_NS ? gap : 0;
		}
		printf("%.3f %.3f\n", (double)last / SECOND_NS,
		       100 * (double)gaps_ns / (double)own_ns);
		fflush(stdout);
	}
}
