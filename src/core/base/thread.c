#include "core/base/thread.h"

#include <signal.h>
#include <string.h>

#include "core/base/memory.h"

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
		  struct error *error)
{
	return thread_start_with_stack(thread, name, 0, run, argument, error);
}

bool thread_start_with_stack(pthread_t *thread, const char *name, size_t stack_bytes,
			     void *(*run)(void *), void *argument, struct error *error)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	if (stack_bytes)
		pthread_attr_setstacksize(&attributes, stack_bytes);
	static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
	sigset_t blocked;
	sigset_t before;
	sigfillset(&blocked);
	for (size_t index = 0; index < COUNT_OF(FAULTS); index++)
		sigdelset(&blocked, FAULTS[index]);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	const int cause = pthread_create(thread, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (cause)
		return error_set(error,
				 "cannot start a thread: %s. Check `ulimit -u` and `ulimit -v`.",
				 strerror(cause));
	pthread_setname_np(*thread, name);
	return true;
}
