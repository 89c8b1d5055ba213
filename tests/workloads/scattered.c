/* scattered [CPU_SECONDS]: equal time in 32 small functions, with a page of cold code after each.
 * Build it with -ffunction-sections, so that a linker can bring them together. */
#include "workload.h"

#define EIGHT(each, high)                                                                          \
	each(high##0) each(high##1) each(high##2) each(high##3) each(high##4) each(high##5)        \
		each(high##6) each(high##7)
#define ALL(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4)

#define DEFINE(number)                                                                             \
	DISTINCT void hot_##number(void)                                                           \
	{                                                                                          \
		spin(1000000);                                                                     \
	}                                                                                          \
	DISTINCT void cold_##number(void)                                                          \
	{                                                                                          \
		__asm__ volatile(".skip 4096");                                                    \
	}
#define CALL(number) hot_##number();

ALL(DEFINE)

int main(int count, char **arguments)
{
	const double seconds = seconds_argument(count, arguments, 600);
	do {
		ALL(CALL)
	} while (cpu_seconds() < seconds);
	return 0;
}
