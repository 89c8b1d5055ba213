/* Work for the events to see, and children that run in step with the test. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"

#define MAX_FAULTS 4096

uint64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void move_to_cpu(int cpu)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	CHECK(sched_setaffinity(0, sizeof(set), &set) == 0);
}

void cause_faults(size_t count)
{
	static char *pages;
	const size_t page_bytes = (size_t)getpagesize();
	if (!pages) {
		pages = mmap(NULL, MAX_FAULTS * page_bytes, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK(pages != MAP_FAILED);
		CHECK(madvise(pages, MAX_FAULTS * page_bytes, MADV_NOHUGEPAGE) == 0);
	}
	for (size_t i = 0; i < count; i++)
		((volatile char *)pages)[i * page_bytes] = 1;
	CHECK(madvise(pages, count * page_bytes, MADV_DONTNEED) == 0);
}

void spin_for_samples(const struct event *event, uint64_t count)
{
	const uint64_t goal = event_info(event).total[PATCHED_COST_SAMPLING].count + count;
	while (event_info(event).total[PATCHED_COST_SAMPLING].count < goal)
		continue;
}

static int child_wait(pid_t child)
{
	int status;
	CHECK(waitpid(child, &status, WUNTRACED) == child);
	return status;
}

pid_t child_start(void (*work)(void))
{
	const pid_t child = fork();
	CHECK(child >= 0);
	if (child == 0) {
		raise(SIGSTOP);
		work();
		_exit(0);
	}
	const int status = child_wait(child);
	CHECK(WIFSTOPPED(status));
	return child;
}

void child_step(pid_t child)
{
	CHECK(kill(child, SIGCONT) == 0);
	const int status = child_wait(child);
	CHECK(WIFSTOPPED(status));
}

void child_finish(pid_t child)
{
	CHECK(kill(child, SIGCONT) == 0);
	COMPARE(child_wait(child), ==, 0);
}
