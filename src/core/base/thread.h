/* Starts ptop's own threads. */
#pragma once

#include <pthread.h>

#include "core/base/error.h"

/* Starts a named thread that leaves every signal but its own faults to the main thread. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
		  struct error *error);

/* The same, with a stack of this size; 0 is the default. */
bool thread_start_with_stack(pthread_t *thread, const char *name, size_t stack_bytes,
			     void *(*run)(void *), void *argument, struct error *error);
