#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "demo.h"

enum {
	PHASE_SECONDS = 5,
	JOURNAL_BYTES = 4 << 20,
	PAGE_STEP = 4096
};

static double started;

static double elapsed(void)
{
	return seconds_on(CLOCK_MONOTONIC) - started;
}

INLINED void rest(double seconds)
{
	nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

DISTINCT static void *run_loader(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (;;) {
		load_batch((int64_t)elapsed() / PHASE_SECONDS % 2);
		rest(0.031);
	}
	return NULL;
}

DISTINCT static void wait_for_client(void)
{
	rest(0.163);
}

DISTINCT static void *run_queries(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (const bool compiled = jit_compile();;) {
		apply_rules();
		if (compiled)
			jit_run_query();
		wait_for_client();
	}
	return NULL;
}

DISTINCT static void flush_journal(void)
{
	volatile uint8_t *journal = mmap(NULL, JOURNAL_BYTES, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (journal == MAP_FAILED)
		return;
	for (const double end = elapsed() + 0.11; elapsed() < end;)
		for (size_t offset = 0; offset < JOURNAL_BYTES; offset += PAGE_STEP)
			journal[offset] = (uint8_t)churn(offset, 500);
	munmap((void *)(uintptr_t)journal, JOURNAL_BYTES);
}

/* A spike at the same point of every second. */
DISTINCT static void *run_journal(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (;;) {
		const double ahead = elapsed() + 0.6;
		rest(0.9999 * (1 - (ahead - (double)(int64_t)ahead)));
		flush_journal();
	}
	return NULL;
}

int main(void)
{
	static char names[][16] = {"loader", "queries", "journal"};
	void *(*const bodies[])(void *) = {run_loader, run_queries, run_journal};
	sigset_t endings;
	sigemptyset(&endings);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	started = seconds_on(CLOCK_MONOTONIC);
	for (size_t index = 0; index < sizeof bodies / sizeof *bodies; index++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, bodies[index], names[index]) != 0) {
			fputs("ptop-demo: cannot start its threads\n", stderr);
			return 1;
		}
	}
	puts("This is a make-believe database. Press m for the walk-throughs in the manual.");
	fflush(stdout);
	int ending = 0;
	sigwait(&endings, &ending);
	jit_remove_map();
	_exit(0);
}
