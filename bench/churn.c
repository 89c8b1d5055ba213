/* churn threads|children|turns: does one of these for a second, and prints the CPU time of each in
 * microseconds. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int serves[2];
static int returns[2];

static void *do_nothing(void *unused)
{
	return unused;
}

static void *answer(void *unused)
{
	for (char byte; read(serves[0], &byte, 1) == 1 && write(returns[1], &byte, 1) == 1;)
		continue;
	return unused;
}

static double now_seconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double used_microseconds(int who)
{
	struct rusage usage;
	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e6 +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static int fails(const char *mode)
{
	pthread_t thread;
	char byte = 0;
	if (!strcmp(mode, "threads"))
		return pthread_create(&thread, NULL, do_nothing, NULL) ||
		       pthread_join(thread, NULL);
	if (!strcmp(mode, "turns"))
		return write(serves[1], &byte, 1) != 1 || read(returns[0], &byte, 1) != 1;
	if (!fork())
		_exit(0);
	return wait(NULL) < 0;
}

int main(int count, char **arguments)
{
	pthread_t partner;
	if (count != 2 || pipe(serves) || pipe(returns) ||
	    pthread_create(&partner, NULL, answer, NULL))
		return 1;
	long done = 0;
	for (const double end = now_seconds() + 1; now_seconds() < end; done++)
		if (fails(arguments[1]))
			return 1;
	printf("%f\n", (used_microseconds(RUSAGE_SELF) + used_microseconds(RUSAGE_CHILDREN)) /
			       (double)done);
	return 0;
}
