/* two_ways CPU_SECONDS THREADS: each thread keeps going 400 calls down. One call on the way, at a
 * depth that changes, is through `left` or `right`, and the bottom is `after_left` or `after_right`
 * to match. The stacks are otherwise alike, so one that is made of two shows itself. */
#include <alloca.h>
#include <pthread.h>

#include "workload.h"

enum {
	LEVELS = 400,
	/* Each of these has pages that are never touched. */
	LEVELS_PER_LARGE_FRAME = 97,
	MOST_THREADS = 8,
};

static double seconds;
static __thread unsigned turn;

static void descend(unsigned level);

DISTINCT static void after_left(void)
{
	spin(150000);
}

DISTINCT static void after_right(void)
{
	spin(150000);
}

DISTINCT static void left(unsigned level)
{
	descend(level);
	__asm__ volatile("");
}

DISTINCT static void right(unsigned level)
{
	descend(level);
	__asm__ volatile("");
}

DISTINCT static void descend(unsigned level)
{
	char *room = alloca(level % LEVELS_PER_LARGE_FRAME ? 100 : 10000);
	const unsigned goes_left = turn / 3 % 2;
	if (level == LEVELS)
		(goes_left ? after_left : after_right)();
	else if (level == 1 + turn / 12 * 37 % (LEVELS - 1))
		(goes_left ? left : right)(level + 1);
	else
		descend(level + 1);
	__asm__ volatile("" : : "r"(room) : "memory");
}

DISTINCT static void *keep_going(void *unused)
{
	for (; cpu_seconds() < seconds; turn++)
		descend(1);
	return unused;
}

int main(int count, char **arguments)
{
	pthread_t threads[MOST_THREADS];
	const long others = count > 2 ? strtol(arguments[2], NULL, 10) - 1 : 0;
	if (others > MOST_THREADS)
		return 2;
	seconds = seconds_argument(count, arguments, 1);
	for (long index = 0; index < others; index++)
		if (pthread_create(&threads[index], NULL, keep_going, NULL))
			return 1;
	say_ready();
	keep_going(NULL);
	for (long index = 0; index < others; index++)
		pthread_join(threads[index], NULL);
	return 0;
}
