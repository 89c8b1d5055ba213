/* moved-text [CPU_SECONDS]: copies its hot code onto an anonymous huge page at the same address,
 * as node --use-largepages=on does, and runs it there. */
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

#define HUGE_PAGE_BYTES 0x200000

/* The hot code has a huge page to itself, since the code that moves it has to stay in place. */
__asm__(".section moved, \"ax\"\n.subsection 1\n.balign 0x200000\n.previous");

DISTINCT __attribute__((section("moved"))) static void on_huge_page(double seconds)
{
	burn(seconds);
}

int main(int count, char **arguments)
{
	static char saved[HUGE_PAGE_BYTES];
	char *text = (char *)((uintptr_t)on_huge_page & -(uintptr_t)HUGE_PAGE_BYTES);
	memcpy(saved, text, sizeof saved);
	if (mmap(text, sizeof saved, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != text)
		return 1;
	madvise(text, sizeof saved, MADV_HUGEPAGE);
	memcpy(text, saved, sizeof saved);
	if (mprotect(text, sizeof saved, PROT_READ | PROT_EXEC) != 0)
		return 1;
	say_ready();
	on_huge_page(seconds_argument(count, arguments, 600));
	return 0;
}
