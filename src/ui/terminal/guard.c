#include "ui/terminal/guard.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#include "core/base/file.h"

static const int DEFERRED[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH};
static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
/* These end a process too, unless it handles or ignores them. */
static const int FATAL[] = {SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM};

/* A handler can reach nothing but globals. */
static struct {
	volatile sig_atomic_t active;
	volatile sig_atomic_t caught[NSIG];
	struct sigaction before[NSIG];
	bool handled[NSIG];
	int wake;
	int terminal;
	struct termios modes;
	char exit_sequence[256];
} guard;

static void restore_terminal(void)
{
	if (!guard.active)
		return;
	guard.active = false;
	/* This may be any thread, and the one that draws must not go on over what follows. */
	const int screen = dup(STDOUT_FILENO);
	if (screen >= 0)
		close(STDOUT_FILENO);
	file_write_all(screen >= 0 ? screen : STDOUT_FILENO, guard.exit_sequence,
		       strlen(guard.exit_sequence));
	tcsetattr(guard.terminal, TCSANOW, &guard.modes);
}

static void defer(int number)
{
	const int saved = errno;
	guard.caught[number] = true;
	file_signal(guard.wake);
	errno = saved;
}

static void crash(int number)
{
	restore_terminal();
	sigaction(number, &guard.before[number], NULL);
	raise(number);
}

static void handle(int number, void (*handler)(int))
{
	const struct sigaction action = {.sa_handler = handler,
					 .sa_flags = SA_RESTART | SA_ONSTACK};
	sigaction(number, &action, NULL);
	guard.handled[number] = true;
}

/* A handler needs a stack of its own if the crash was an overflow. */
static void provide_stack(void)
{
	static char room[64 * 1024];
	stack_t stack;
	if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}

int guard_start(int descriptor)
{
	static bool hooked;
	guard.terminal = descriptor;
	if (tcgetattr(descriptor, &guard.modes) != 0)
		return -1;
	guard.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (guard.wake < 0)
		return -1;
	hooked = hooked || (atexit(restore_terminal) == 0 && at_quick_exit(restore_terminal) == 0);
	guard.active = true;
	provide_stack();
	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &guard.before[number]);
	guard_renew();
	return guard.wake;
}

void guard_renew(void)
{
	for (size_t index = 0; index < COUNT_OF(DEFERRED); index++)
		handle(DEFERRED[index], defer);
	for (size_t index = 0; index < COUNT_OF(FAULTS); index++)
		handle(FAULTS[index], crash);
	for (size_t index = 0; index < COUNT_OF(FATAL); index++)
		if (guard.before[FATAL[index]].sa_handler == SIG_DFL)
			handle(FATAL[index], crash);
}

void guard_set_exit_sequence(const char *exit_sequence)
{
	snprintf(guard.exit_sequence, sizeof guard.exit_sequence, "%s", exit_sequence);
}

void guard_end(void)
{
	guard.active = false;
	for (int number = 1; number < NSIG; number++)
		if (guard.handled[number])
			sigaction(number, &guard.before[number], NULL);
	file_close(&guard.wake);
}

bool guard_caught(int number)
{
	if (!guard.caught[number])
		return false;
	guard.caught[number] = false;
	return true;
}

void guard_suspend(void)
{
	handle(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	handle(SIGTSTP, defer);
}
