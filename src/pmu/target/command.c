#include "pmu/target/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/thread.h"
#include "pmu/target/procfs.h"

enum {
	STATUS_NOT_RUN = 127
};

/* Taken before main, since any part of ptop may change these for its own needs. */
static struct {
	struct rlimit descriptors;
	sigset_t blocked;
	sigset_t ignored;
} original;

__attribute__((constructor)) static void remember_original(void)
{
	getrlimit(RLIMIT_NOFILE, &original.descriptors);
	sigprocmask(SIG_SETMASK, NULL, &original.blocked);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&original.ignored, number);
	}
}

bool command_starts_ignoring(int signal_number)
{
	return sigismember(&original.ignored, signal_number) == 1;
}

static _Noreturn void become_command(int release, int failure, char *const *arguments,
				     const int streams[3])
{
	for (int number = 1; number < NSIG; number++)
		signal(number, command_starts_ignoring(number) ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &original.blocked, NULL);
	/* By way of copies, in case one stream is to become another. */
	int copies[3];
	for (int stream = 0; stream < 3; stream++)
		copies[stream] =
			streams[stream] < 0 ? -1 : fcntl(streams[stream], F_DUPFD_CLOEXEC, 3);
	for (int stream = 0; stream < 3; stream++)
		if (copies[stream] >= 0)
			dup2(copies[stream], stream);
	setrlimit(RLIMIT_NOFILE, &original.descriptors);
	char go;
	if (read(release, &go, 1) == 1) {
		execvp(arguments[0], arguments);
		const int cause = errno;
		file_write_all(failure, &cause, sizeof cause);
	}
	_exit(STATUS_NOT_RUN);
}

static void close_pipes(struct launched_command *command)
{
	file_close(&command->release[0]);
	file_close(&command->release[1]);
	file_close(&command->failure);
}

/* It blocks every signal, so they stay pending, and it ends with its input if ptop is killed. It
 * becomes another program so that `pkill ptop` and `pidof ptop` do not take it for ptop. */
static bool start_witness(struct launched_command *command)
{
	int input[2];
	if (pipe2(input, O_CLOEXEC) != 0)
		return false;
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	const pid_t pid = fork();
	if (pid == 0) {
		close_pipes(command);
		close(input[1]);
		for (int stream = 0; stream < 3; stream++)
			dup2(input[0], stream);
		execlp("cat", "cat", NULL);
		char nothing;
		_exit(read(STDIN_FILENO, &nothing, 1) != 0);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	file_close(&input[0]);
	command->witness = MAX(pid, 0);
	command->witness_input = input[1];
	return pid > 0;
}

/* Does for orphans what init would: whoever waits for one to go must not find a zombie. */
static void *reap(void *context)
{
	struct launched_command *command = context;
	for (siginfo_t info;
	     waitid(P_ALL, 0, &info, WEXITED | WNOWAIT) == 0 && info.si_pid != command->witness;) {
		if (info.si_pid == command->pid)
			TEMP_FAILURE_RETRY(sem_wait(&command->may_reap));
		waitpid(info.si_pid, NULL, 0);
	}
	return NULL;
}

static bool cannot_start(struct launched_command *command, const char *advice, struct error *error)
{
	close_pipes(command);
	return error_set(error, "cannot start %s: %s. %s.", command->name, strerror(errno), advice);
}

bool command_prepare(struct launched_command *command, char *const *arguments, const int streams[3],
		     struct error *error)
{
	*command = (struct launched_command){
		.release = {-1, -1}, .failure = -1, .name = arguments[0], .witness_input = -1};
	/* Children from before an exec of ptop have orphans too, which are not the command's. */
	const bool childless = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0;
	int failure[2];
	if (pipe2(command->release, O_CLOEXEC) != 0 || pipe2(failure, O_CLOEXEC) != 0)
		return cannot_start(command, "Raise `ulimit -n`", error);
	command->failure = failure[0];
	/* An ignored SIGCHLD would throw the exit status away. */
	if (command_starts_ignoring(SIGCHLD))
		signal(SIGCHLD, SIG_DFL);
	const pid_t pid = fork();
	if (pid == 0) {
		close(command->release[1]);
		become_command(command->release[0], failure[1], arguments, streams);
	}
	file_close(&failure[1]);
	if (pid < 0)
		return cannot_start(command, "Check `ulimit -u`", error);
	command->pid = pid;
	command->descriptor = (int)syscall(SYS_pidfd_open, pid, 0);
	sem_init(&command->may_reap, 0, 0);
	if (!start_witness(command))
		return cannot_start(command, "Check `ulimit -u` and `ulimit -n`", error);
	if (!childless)
		return true;
	command->adopts_orphans = thread_start(&command->reaper, "ptop-reap", reap, command, error);
	prctl(PR_SET_CHILD_SUBREAPER, (unsigned long)command->adopts_orphans);
	return command->adopts_orphans;
}

bool command_release(struct launched_command *command, struct error *error)
{
	int cause = 0;
	file_write_all(command->release[1], "", 1);
	const ssize_t size = TEMP_FAILURE_RETRY(read(command->failure, &cause, sizeof cause));
	close_pipes(command);
	command->runs = size <= 0;
	return command->runs ||
	       error_set(error, "cannot run %s: %s. Check %s.", command->name, strerror(cause),
			 cause == ENOENT ? "its name and PATH"
					 : "that it is a program that you may run");
}

int command_exit_status(const struct launched_command *command)
{
	siginfo_t info = {0};
	if (waitid(P_PID, (id_t)command->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
		return 0;
	return info.si_pid ? info.si_status + (info.si_code == CLD_EXITED ? 0 : 128) : -1;
}

void command_let_go(struct launched_command *command)
{
	if (command->pid)
		sem_post(&command->may_reap);
}

uint64_t command_group_signals(const struct launched_command *command)
{
	/* Under nohup, a hangup asks nothing of anyone. */
	const uint64_t hangup = command_starts_ignoring(SIGHUP) ? 0 : SIGNAL_BIT(SIGHUP);
	return procfs_pending_signals(command->witness) &
	       (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | hangup);
}

void command_end(struct launched_command *command)
{
	if (!command->pid)
		return;
	close_pipes(command);
	command_let_go(command);
	if (command->witness)
		kill(command->witness, SIGKILL);
	if (command->adopts_orphans) {
		pthread_join(command->reaper, NULL);
		prctl(PR_SET_CHILD_SUBREAPER, 0UL);
	}
	if (command->witness)
		TEMP_FAILURE_RETRY(waitpid(command->witness, NULL, 0));
	TEMP_FAILURE_RETRY(waitpid(command->pid, NULL, command->runs ? WNOHANG : 0));
	sem_destroy(&command->may_reap);
	file_close(&command->witness_input);
	file_close(&command->descriptor);
	command->pid = 0;
}
