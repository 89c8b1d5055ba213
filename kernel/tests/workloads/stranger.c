/* A bystander. It does all that leaves a record: it runs, maps, renames itself, starts threads and
 * execs itself again. Its name, and the word that fills its stack, must be in no profile. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

DISTINCT static void *stranger_works(void *unused)
{
	char secret[4096];
	for (size_t at = 0; at < sizeof secret; at++)
		secret[at] = "stranger"[at % 8];
	pthread_setname_np(pthread_self(), "stranger-thread");
	burn(0.002);
	__asm__ volatile("" : : "r"(secret) : "memory");
	return unused;
}

int main(int count, char **arguments)
{
	while (count == 1) {
		pthread_t thread;
		if (!pthread_create(&thread, NULL, stranger_works, NULL))
			pthread_join(thread, NULL);
		if (fork() == 0) {
			execl("/proc/self/exe", arguments[0], "once", NULL);
			_exit(1);
		}
		wait(NULL);
	}
	stranger_works(NULL);
	return 0;
}
