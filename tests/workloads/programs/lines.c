/* Nearly all the time goes to one line, which is inlined, and some to a call. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TEN_TIMES(step) step, step, step, step, step, step, step, step, step, step

static volatile uint64_t value = 3;

static inline __attribute__((always_inline)) void scramble(void)
{
	for (int turn = 0; turn < 1000; turn++)
		TEN_TIMES(TEN_TIMES(value = value * value + 1)); /* the hot line */
}

__attribute__((noinline)) static void helper(void)
{
	for (int turn = 0; turn < 30000; turn++)
		value = value * value + 1;
}

__attribute__((noinline)) static void work(int never)
{
	if (never) {
		puts("cold 1");
		puts("cold 2");
		puts("cold 3");
		puts("cold 4");
		puts("cold 5");
		puts("cold 6");
		puts("cold 7");
		puts("cold 8");
	}
	scramble(); /* the inlined call */
	helper();   /* the real call */
}

int main(int count, char **arguments)
{
	const double seconds = count > 1 ? strtod(arguments[1], NULL) : 600;
	while ((double)clock() / CLOCKS_PER_SEC < seconds)
		work(count > 2);
	return 0;
}
