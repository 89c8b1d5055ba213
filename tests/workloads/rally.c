/* rally STEP...: two threads on one CPU go through these steps, and a third sleeps throughout. Each
 * thread prints its name, id, CPU time in seconds and context switches as it ends, and the process
 * its CPU time and page faults. Most steps last for half a second of the process's CPU time.
 *
 *   turns   the two take turns as fast as they can, and the second does more in each
 *   slow    they take turns every 200 us
 *   jobs    the first starts brief threads, one after another
 *   child   it starts one brief child that touches 2,000 pages, and does not wait for it
 *   rest    both sleep for a second */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "workload.h"

enum {
	CHILD_PAGES = 2000,
	TURNS_PER_CHECK = 100,
};

static sem_t served, returned, woken;
static _Atomic bool slow, over;

static double process_seconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *tell(const char *name)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	fprintf(stderr, "thread %s %d %f %ld\n", name, gettid(), cpu_seconds(),
		usage.ru_nvcsw + usage.ru_nivcsw);
	return NULL;
}

DISTINCT static void *job_work(void *unused)
{
	burn(200e-6);
	return unused;
}

static void *answer(void *unused)
{
	while (sem_wait(&served) == 0 && !over) {
		if (slow)
			job_work(unused);
		else
			spin(1000);
		sem_post(&returned);
	}
	return tell("second");
}

static void *sleep_throughout(void *unused)
{
	sem_wait(&woken);
	return tell("sleeper") ?: unused;
}

static void start_child(void)
{
	const size_t size = CHILD_PAGES * (size_t)getpagesize();
	signal(SIGCHLD, SIG_IGN);
	if (fork())
		return;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, size, MADV_NOHUGEPAGE);
	memset(memory, 1, size);
	_exit(0);
}

static void keep_at(const char *step)
{
	const bool jobs = !strcmp(step, "jobs");
	slow = !strcmp(step, "slow");
	for (const double end = process_seconds() + 0.5; process_seconds() < end;)
		for (int turn = 0; turn < TURNS_PER_CHECK; turn++) {
			pthread_t job;
			if (jobs ? pthread_create(&job, NULL, job_work, NULL) ||
					    pthread_join(job, NULL)
				 : sem_post(&served) || sem_wait(&returned))
				exit(1);
		}
}

int main(int count, char **arguments)
{
	cpu_set_t here = {0};
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof here, &here);
	sem_init(&served, 0, 0);
	sem_init(&returned, 0, 0);
	sem_init(&woken, 0, 0);
	pthread_t second, sleeper;
	if (pthread_create(&second, NULL, answer, NULL) ||
	    pthread_create(&sleeper, NULL, sleep_throughout, NULL))
		return 1;
	say_ready();
	/* A test that attaches ends this wait when it has. */
	if (getenv("WORKLOAD_SAYS_READY"))
		getchar();
	for (int index = 1; index < count; index++)
		if (!strcmp(arguments[index], "rest"))
			sleep(1);
		else if (!strcmp(arguments[index], "child"))
			start_child();
		else
			keep_at(arguments[index]);
	over = true;
	sem_post(&served);
	sem_post(&woken);
	pthread_join(second, NULL);
	pthread_join(sleeper, NULL);
	tell("first");
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	fprintf(stderr, "process %f %ld\n", process_seconds(), usage.ru_minflt + usage.ru_majflt);
	return 0;
}
