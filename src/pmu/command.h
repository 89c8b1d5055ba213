/* A command that ptop starts. It waits between fork and exec while its events are opened. */
#pragma once

#include <sys/types.h>

#include "core/base/error.h"

struct child {
	pid_t pid;      /* 0 if there is none. */
	int release[2]; /* A pipe. Holding its read end too spares ptop a SIGPIPE. */
	int failure;    /* Brings back why exec failed. */
	int descriptor; /* Readable once it has exited; -1 before Linux 5.3. */
	const char *name;
};

/* It gets the limits, signal mask and ignored signals that ptop itself started with. */
bool command_prepare(struct child *child, char *const *arguments, const int streams[3],
		     struct error *error);
bool command_release(struct child *child, struct error *error);

/* Gives the status as a shell would. The child stays a zombie, so /proc still has its totals. */
bool command_has_exited(const struct child *child, int *status);

/* Ends it, if it still runs, with its descendants. */
void command_end(struct child *child);
