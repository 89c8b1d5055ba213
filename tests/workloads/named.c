/* named [CPU_SECONDS]: all of its time in one function, which -DNAME names. Tests build it
 * themselves, as programs and as libraries that differ only in that name. */
#include "workload.h"

#ifndef NAME
#define NAME busy
#endif

DISTINCT static void NAME(double seconds)
{
	burn(seconds);
}

DISTINCT void run(double seconds)
{
	NAME(seconds);
}

int main(int count, char **arguments)
{
	say_ready();
	run(seconds_argument(count, arguments, 600));
	return 0;
}
