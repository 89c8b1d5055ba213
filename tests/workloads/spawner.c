/* spawner MODE CPU_SECONDS: does about 400 us of `own_work`, hands 100 us of `job_work` to a new
 * thread or child, and so on; then does a quarter as much `last_work` alone. It all runs on one
 * CPU. Prints what each took, and the whole, in seconds of CPU time.
 *
 *   threads, children   as above
 *   longer              threads with three times the work
 *   unreaped            children, with SIGCHLD ignored
 *   lasting             threads that sleep after their job, and never exit
 *   heavy               a few children, each with much memory to free
 *   worker              a thread that was born during the run does it
 *   relay               a series of brief threads do it
 *   beside              one thread starts the jobs, and another does own_work meanwhile
 *   jobs                only the jobs, as fast as they can be started, each under a new name
 *   turns               no jobs: two threads take turns */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static double turns_per_second;
static double own_seconds;
static double goal_seconds;
static double job_seconds = 100e-6;
static double all_jobs_seconds;
static bool forks;
static bool lasts;
static _Atomic bool done;
static sem_t served, returned;

/* Its length varies, or every new thread's timer would fire at the same points of the loop. */
DISTINCT static void own_work(void)
{
	spin((uint64_t)((300e-6 + 200e-6 * drand48()) * turns_per_second));
}

DISTINCT static void *job_work(void *unused)
{
	spin((uint64_t)(job_seconds * turns_per_second));
	return unused;
}

DISTINCT static void last_work(double seconds)
{
	burn(seconds);
}

static void run_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, run, argument) || pthread_join(thread, NULL))
		exit(1);
}

static void *job_and_sleep(void *unused)
{
	job_work(unused);
	sem_post(&returned);
	pause();
	return unused;
}

static void *time_job(void *unused)
{
	const double start = cpu_seconds();
	job_work(unused);
	all_jobs_seconds += cpu_seconds() - start;
	return unused;
}

static void run_job(void)
{
	if (lasts) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, job_and_sleep, NULL) || sem_wait(&returned))
			exit(1);
	} else if (!forks) {
		run_thread(time_job, NULL);
	} else if (fork()) {
		wait(NULL);
	} else {
		job_work(NULL);
		_exit(0);
	}
}

static void time_own_work(void)
{
	const double start = cpu_seconds();
	own_work();
	own_seconds += cpu_seconds() - start;
}

static void *work_and_spawn(void *rounds)
{
	for (uintptr_t left = (uintptr_t)rounds; left && own_seconds < goal_seconds; left--) {
		time_own_work();
		run_job();
	}
	return NULL;
}

static void *spawn_until_done(void *unused)
{
	for (; !done; usleep(200))
		run_job();
	return unused;
}

static void *work_beside(void *unused)
{
	while (own_seconds < goal_seconds)
		time_own_work();
	done = true;
	return unused;
}

static void *answer(void *unused)
{
	while (sem_wait(&served) == 0)
		sem_post(&returned);
	return unused;
}

static double used_seconds(void)
{
	double seconds = 0;
	for (int children = 0; children < 2; children++) {
		struct rusage usage;
		getrusage(children ? RUSAGE_CHILDREN : RUSAGE_SELF, &usage);
		seconds += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
			   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
	}
	return seconds;
}

int main(int count, char **arguments)
{
	const char *mode = count > 1 ? arguments[1] : "threads";
	goal_seconds = seconds_argument(count - 1, arguments + 1, 1);
	forks = !strcmp(mode, "children") || !strcmp(mode, "heavy") || !strcmp(mode, "unreaped");
	if (!strcmp(mode, "unreaped"))
		signal(SIGCHLD, SIG_IGN);
	lasts = !strcmp(mode, "lasting");
	job_seconds *= strcmp(mode, "longer") ? 1 : 3;
	sem_init(&served, 0, 0);
	sem_init(&returned, 0, 0);
	cpu_set_t here = {0};
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof here, &here);
	for (int attempt = 0; attempt < 8; attempt++) {
		const double start = cpu_seconds();
		spin(100000);
		const double pace = 100000 / (cpu_seconds() - start);
		turns_per_second = pace > turns_per_second ? pace : turns_per_second;
	}
	/* Under a sanitizer, ptop is slow to start. */
	usleep(200000);
	say_ready();
	/* A test that attaches ends this wait when it has. */
	if (getenv("WORKLOAD_SAYS_READY"))
		getchar();

	pthread_t other;
	void *const endless = (void *)UINTPTR_MAX;
	if (!strcmp(mode, "worker")) {
		run_thread(work_and_spawn, endless);
	} else if (!strcmp(mode, "relay")) {
		/* A thread's last, unfinished period is unsampled. With lives of one length, the
		 * machine's speed would decide whether that is nothing or a tenth of each. */
		for (uintptr_t turn = 0; own_seconds < goal_seconds; turn++)
			run_thread(work_and_spawn, (void *)(20 + turn % 11));
	} else if (!strcmp(mode, "beside")) {
		pthread_create(&other, NULL, spawn_until_done, NULL);
		run_thread(work_beside, NULL);
		pthread_join(other, NULL);
	} else if (!strcmp(mode, "heavy")) {
		const size_t size = 256 << 20;
		char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);
		madvise(memory, size, MADV_NOHUGEPAGE);
		memset(memory, 1, size);
		for (; own_seconds < goal_seconds; run_job())
			for (int turn = 0; turn < 16; turn++)
				time_own_work();
	} else if (!strcmp(mode, "jobs")) {
		for (unsigned job = 0; used_seconds() < goal_seconds; job++) {
			char name[16];
			snprintf(name, sizeof name, "job-%u", job);
			pthread_setname_np(pthread_self(), name);
			run_job();
		}
	} else if (!strcmp(mode, "turns")) {
		pthread_create(&other, NULL, answer, NULL);
		while (used_seconds() < goal_seconds && sem_post(&served) == 0)
			sem_wait(&returned);
	} else {
		work_and_spawn(endless);
	}
	last_work(own_seconds / 4);
	fprintf(stderr, "own_work %f last_work %f all %f job_work %f\n", own_seconds,
		own_seconds / 4, used_seconds(), all_jobs_seconds);
	return 0;
}
