/* A server that takes its time to shut down.
 *
 *   shutdown NAME [relay|relay-and-leave]
 *
 * It adds a line to the file NAME once it is ready and for each signal. After the first signal it
 * waits for a file named "go", and adds "saved". With SHUTDOWN_TALKS set, it first writes more than
 * a pipe holds. With "relay" it
 * has a child named "worker", passes the signal on, and waits for it unless it is to leave.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static int diary;
static volatile sig_atomic_t stopping;

static void note(const char *line)
{
	if (write(diary, line, strlen(line)) < 0)
		_exit(1);
}

static void stop(int number)
{
	note(number == SIGINT ? "INT\n" : number == SIGTERM ? "TERM\n" : "HUP\n");
	stopping = 1;
}

DISTINCT static void serve(void)
{
	while (!stopping) {
		burn(0.002);
		usleep(2000);
	}
}

int main(int count, char **arguments)
{
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	signal(SIGHUP, stop);
	const pid_t worker = count > 2 ? fork() : 0;
	const char *name = count > 2 && !worker ? "worker" : arguments[1];
	diary = open(name, O_WRONLY | O_CREAT | O_APPEND, 0666);
	note("ready\n");
	serve();
	if (worker) {
		kill(worker, SIGTERM);
		if (strcmp(arguments[2], "relay-and-leave") == 0)
			return 0;
		wait(NULL);
	}
	for (int line = 0; getenv("SHUTDOWN_TALKS") && line < 3000; line++)
		printf("\033]2;title\007saving row %d of a great many\n", line);
	fflush(stdout);
	while (access("go", F_OK) != 0)
		usleep(5000);
	note("saved\n");
	return 0;
}
