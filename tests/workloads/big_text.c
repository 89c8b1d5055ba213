/* big-text [CPU_SECONDS]: one hot function, with more than a huge page of text on either side. */
#include "workload.h"

__asm__(".pushsection .text.unlikely, \"ax\"\n.skip 0x240000\n.popsection\n"
	".pushsection .text.zzz, \"ax\"\n.skip 0x240000\n.popsection");

__attribute__((section(".text.hot"))) DISTINCT static void hot_loop(double seconds)
{
	burn(seconds);
}

int main(int count, char **arguments)
{
	say_ready();
	hot_loop(seconds_argument(count, arguments, 600));
	return 0;
}
