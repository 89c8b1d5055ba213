/* faults COUNT: causes that many page faults between two stops of its own, so that a test can
 * decide what the profiler is doing meanwhile. */
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int count, char **arguments)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (count < 2 || page == MAP_FAILED)
		return 2;
	long faults = atol(arguments[1]);

	raise(SIGSTOP);
	while (faults-- > 0) {
		*(volatile char *)page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
	raise(SIGSTOP);
	return 0;
}
