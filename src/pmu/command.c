#include "pmu/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/file.h"
#include "pmu/procfs.h"

enum {
	STATUS_NOT_RUN = 127,
	GRACE_STEPS = 200,
	GRACE_STEP_MS = 5,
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

static _Noreturn void become_command(int release, int failure, char *const *arguments,
				     const int streams[3])
{
	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&original.ignored, number) == 1 ? SIG_IGN : SIG_DFL);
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

static void close_pipes(struct child *child)
{
	file_close(&child->release[0]);
	file_close(&child->release[1]);
	file_close(&child->failure);
}

bool command_prepare(struct child *child, char *const *arguments, const int streams[3],
		     struct error *error)
{
	*child = (struct child){.release = {-1, -1}, .failure = -1, .name = arguments[0]};
	int failure[2];
	if (pipe2(child->release, O_CLOEXEC) != 0 || pipe2(failure, O_CLOEXEC) != 0) {
		error_set(error, "cannot start %s: %s. Raise `ulimit -n`.", arguments[0],
			  strerror(errno));
		close_pipes(child);
		return false;
	}
	child->failure = failure[0];
	/* An ignored SIGCHLD would throw the exit status away. */
	if (sigismember(&original.ignored, SIGCHLD) == 1)
		signal(SIGCHLD, SIG_DFL);
	const pid_t pid = fork();
	if (pid == 0) {
		close(child->release[1]);
		become_command(child->release[0], failure[1], arguments, streams);
	}
	file_close(&failure[1]);
	if (pid < 0) {
		error_set(error, "cannot start %s: %s. Check `ulimit -u`.", arguments[0],
			  strerror(errno));
		close_pipes(child);
		return false;
	}
	child->pid = pid;
	child->descriptor = (int)syscall(SYS_pidfd_open, pid, 0);
	return true;
}

bool command_release(struct child *child, struct error *error)
{
	int cause = 0;
	file_write_all(child->release[1], "", 1);
	const ssize_t size = TEMP_FAILURE_RETRY(read(child->failure, &cause, sizeof cause));
	close_pipes(child);
	return size <= 0 ||
	       error_set(error, "cannot run %s: %s. Check %s.", child->name, strerror(cause),
			 cause == ENOENT ? "its name and PATH"
					 : "that it is a program that you may run");
}

bool command_has_exited(const struct child *child, int *status)
{
	siginfo_t info = {0};
	if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
		return true;
	if (info.si_pid)
		*status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
	return info.si_pid != 0;
}

static void signal_family(pid_t pid, int number)
{
	CLEANUP(map_deinit) struct map known = {0};
	CLEANUP(map_deinit) struct map strangers = {0};
	*map_at(&known, (uint64_t)pid) = true;
	pid_list family = procfs_descendants(&known, &strangers);
	kill(pid, number);
	ARRAY_EACH(member, &family)
		kill(*member, number);
	ARRAY_FREE(&family);
}

void command_end(struct child *child)
{
	if (!child->pid)
		return;
	int status;
	close_pipes(child);
	if (!command_has_exited(child, &status)) {
		signal_family(child->pid, SIGTERM);
		for (int step = 0; step < GRACE_STEPS && !command_has_exited(child, &status);
		     step++)
			poll(&(struct pollfd){.fd = child->descriptor, .events = POLLIN}, 1,
			     GRACE_STEP_MS);
	}
	if (!command_has_exited(child, &status))
		signal_family(child->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
	file_close(&child->descriptor);
	child->pid = 0;
}
