#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "core/base/file.h"

enum {
	INSISTENT_INTERRUPTS = 3
};

static atomic_int interrupts;
static atomic_bool ctrl_c;
static int descriptor = -1;

static void handle(int number, void (*handler)(int), bool even_if_ignored)
{
	struct sigaction before;
	sigaction(number, NULL, &before);
	if (even_if_ignored || before.sa_handler != SIG_IGN)
		sigaction(number,
			  &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static void do_nothing(int number)
{
	(void)number;
}

void signals_survive_failed_writes(void)
{
	handle(SIGPIPE, do_nothing, false);
	handle(SIGXFSZ, do_nothing, false);
}

static void note_interrupt(int number)
{
	const int cause = errno;
	if (++interrupts >= INSISTENT_INTERRUPTS && number == SIGINT) {
		signal(number, SIG_DFL);
		raise(number);
	}
	if (number == SIGINT)
		ctrl_c = true;
	file_signal(descriptor);
	errno = cause;
}

void signals_catch_interrupts(void)
{
	if (descriptor < 0)
		descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	/* A script starts its background jobs with SIGINT ignored, and still ends them with it. */
	handle(SIGINT, note_interrupt, true);
	handle(SIGTERM, note_interrupt, true);
	handle(SIGHUP, note_interrupt, false);
}

int signals_interrupted(void)
{
	return interrupts;
}

bool signals_take_ctrl_c(void)
{
	file_clear_signal(descriptor);
	interrupts = 0;
	return atomic_exchange(&ctrl_c, false);
}

int signals_descriptor(void)
{
	return descriptor;
}
