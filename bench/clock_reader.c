/* clock_reader SECONDS: prints, for each second, the percentage of it that interrupts took.
 * The loop does nothing but read the clock, so an interrupt shows as a gap between two readings. */
#include "../tests/workloads/workload.h"

/* A longer gap is another task's turn, and no part of this one's time. */
enum {
	SHORTEST_GAP_NS = 500,
	LONGEST_GAP_NS = 300000,
	SECOND_NS = 1000000000
};

static int64_t now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND_NS + time.tv_nsec;
}

int main(int count, char **arguments)
{
	for (int32_t left = (int32_t)seconds_argument(count, arguments, 1); left > 0; left--) {
		int64_t own_ns = 0;
		int64_t gaps_ns = 0;
		for (int64_t last = now_ns(); own_ns < SECOND_NS;) {
			const int64_t gap = now_ns() - last;
			last += gap;
			own_ns += gap < LONGEST_GAP_NS ? gap : 0;
			gaps_ns += gap > SHORTEST_GAP_NS && gap < LONGEST_GAP_NS ? gap : 0;
		}
		printf("%.3f\n", 100 * (double)gaps_ns / (double)own_ns);
	}
	return 0;
}
