/* phases ROUNDS: one thread works in `early`. Then another works in `late`, and sleeps in `nap` for
 * three times as long. What that one measured for itself is printed as JSON. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "workload.h"

static long rounds;
static long long lived_ns;
static long long asleep_ns;
/* The naps during which it was also preempted, so that it cannot tell how long it slept. */
static long long doubtful_ns;

INLINED long long now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

INLINED long preemptions(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

DISTINCT static void early(void)
{
	burn(0.005 * (double)rounds);
}

DISTINCT static void late(void)
{
	burn(0.005);
}

DISTINCT static void nap(long long ns)
{
	const long before = preemptions();
	const long long start_ns = now_ns();
	nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
	const long long slept_ns = now_ns() - start_ns;
	asleep_ns += slept_ns;
	doubtful_ns += preemptions() == before ? 0 : slept_ns;
}

static void *work_and_sleep(void *unused)
{
	const long long start_ns = now_ns();
	prctl(PR_SET_NAME, "sleeper");
	for (long round = 0; round < rounds; round++) {
		const long long round_ns = now_ns();
		late();
		nap(3 * (now_ns() - round_ns));
	}
	lived_ns = now_ns() - start_ns;
	return unused;
}

int main(int count, char **arguments)
{
	pthread_t sleeper;
	rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 20;
	early();
	if (pthread_create(&sleeper, NULL, work_and_sleep, NULL) || pthread_join(sleeper, NULL))
		return 1;
	printf("{\"lived_ns\": %lld, \"asleep_ns\": %lld, \"doubtful_ns\": %lld}\n", lived_ns,
	       asleep_ns, doubtful_ns);
	return 0;
}
