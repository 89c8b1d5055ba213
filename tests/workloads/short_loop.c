/* A short loop whose callers change within a few instructions, for a tracer to step through. WORK
 * names the way in which it is called. */
#include <signal.h>

#include "workload.h"

static volatile unsigned sink;

DISTINCT static void short_loop(unsigned turns)
{
	while (turns--)
		sink++;
}

DISTINCT static void first(void)
{
	short_loop(8);
	sink++;
}

DISTINCT static void second(void)
{
	short_loop(11);
	sink += 2;
}

__attribute__((used)) DISTINCT static void take_turns(unsigned times)
{
	for (; times; times--) {
		first();
		second();
	}
}

__attribute__((used)) DISTINCT static void recurse(unsigned depth)
{
	/* Both calls lie in this order, so each return lands just past the call of the loop. */
	const volatile unsigned left = depth;
	if (__builtin_expect(!left, 1))
		short_loop(30);
	if (__builtin_expect(left != 0, 1))
		recurse(depth - 1);
	sink++;
}

int main(void)
{
	raise(SIGSTOP);
	for (unsigned round = 0; round < 1000; round++)
		WORK(10);
	return 0;
}
