/* Threads, children and page faults in known numbers, for the recording engine.
 *
 *   tasks churn IDLE          idle threads, and short workers without end
 *   tasks crowd IDLE BUSY N   once a line is read, new and old threads take N faults each
 *   tasks faults N            N minor faults in take_faults
 *   tasks children COUNT N    children one after another, each with N faults
 *   tasks execs COUNT         becomes itself again and again
 *   tasks busy COUNT SECONDS  threads that each use this much CPU time
 *   tasks naps COUNT          sleeps briefly, again and again
 *   tasks late LIBRARY        once a line is read, floods the ring, then loads a library and uses
 * it
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static char **words;
static sem_t go;
static sem_t done;
static atomic_bool released;

static long number(int index)
{
	return strtol(words[index], NULL, 10);
}

static pthread_t start_thread(void *(*run)(void *), bool detached)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 * 1024);
	if (detached)
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_t thread;
	if (pthread_create(&thread, &attributes, run, NULL))
		abort();
	return thread;
}

DISTINCT static void take_faults(long count)
{
	const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	const long batch = count < 64 ? count : 64;
	volatile char *pages = mmap(NULL, batch * page_bytes, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)pages, batch * page_bytes, MADV_NOHUGEPAGE);
	for (long taken = 0; taken < count; taken++) {
		if (taken && taken % batch == 0)
			madvise((void *)pages, batch * page_bytes, MADV_DONTNEED);
		pages[taken % batch * page_bytes] = 1;
	}
	munmap((void *)pages, batch * page_bytes);
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

DISTINCT static void *brief_worker(void *unused)
{
	burn(0.002);
	return unused;
}

static void churn(void)
{
	for (long count = number(2); count; count--)
		start_thread(idle, true);
	say_ready();
	for (;;)
		pthread_join(start_thread(brief_worker, false), NULL);
}

static void *crowd_worker(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	sem_wait(&go);
	take_faults(number(4));
	sem_post(&done);
	return idle(unused);
}

static void *await_line(void *unused)
{
	getchar();
	released = true;
	return unused;
}

/* The workers are born a few at a time, while an attach may be under way. */
static void crowd(void)
{
	/* This faults the code in, so that it adds nothing later. */
	take_faults(1);
	for (long count = number(2); count; count--)
		start_thread(idle, true);
	say_ready();
	getchar();
	const pthread_t listener = start_thread(await_line, false);
	for (long count = number(3); count; count--) {
		start_thread(crowd_worker, true);
		if (!released)
			usleep(2000);
	}
	pthread_join(listener, NULL);
	for (long count = number(3); count; count--) {
		sem_post(&go);
		sem_wait(&done);
	}
}

static void children(void)
{
	for (long count = number(2); count; count--) {
		if (fork() == 0) {
			take_faults(number(3));
			_exit(0);
		}
		wait(NULL);
	}
}

static void execs(void)
{
	char left[32];
	take_faults(10);
	snprintf(left, sizeof left, "%ld", number(2) - 1);
	if (number(2) > 1)
		execl(words[0], words[0], "execs", left, NULL);
}

DISTINCT static void *busy_worker(void *unused)
{
	burn(strtod(words[3], NULL));
	return unused;
}

static void busy(void)
{
	say_ready();
	pthread_t *threads = calloc(number(2), sizeof *threads);
	for (long index = 0; index < number(2); index++)
		threads[index] = start_thread(busy_worker, false);
	for (long index = 0; index < number(2); index++)
		pthread_join(threads[index], NULL);
	free(threads);
}

DISTINCT static void naps(void)
{
	for (long count = number(2); count; count--)
		usleep(2000);
}

static void late(void)
{
	say_ready();
	getchar();
	take_faults(5000);
	double (*cube_root)(double) = dlsym(dlopen(words[2], RTLD_NOW), "cbrt");
	say_ready();
	for (volatile double value = 2;;) {
		value = cube_root(value + 5);
	}
}

static void faults(void)
{
	take_faults(1);
	if (getenv("WORKLOAD_SAYS_READY")) {
		say_ready();
		getchar();
	}
	take_faults(number(2));
}

int main(int count, char **arguments)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} MODES[] = {{"churn", churn}, {"crowd", crowd}, {"faults", faults}, {"children", children},
		     {"execs", execs}, {"busy", busy},   {"naps", naps},     {"late", late}};
	words = arguments;
	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	for (size_t index = 0; count > 2 && index < sizeof MODES / sizeof *MODES; index++)
		if (strcmp(arguments[1], MODES[index].name) == 0) {
			MODES[index].run();
			return 0;
		}
	return 2;
}
