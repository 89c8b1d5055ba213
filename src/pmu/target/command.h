/* A command that ptop starts. It waits between fork and exec while its events are opened. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/base/error.h"

struct launched_command {
	pid_t pid;      /* 0 if there is none. */
	int release[2]; /* A pipe. Holding its read end too spares ptop a SIGPIPE. */
	int failure;    /* Brings back why exec failed. */
	int descriptor; /* Readable once it has exited; -1 before Linux 5.3. */
	const char *name;
	bool runs; /* Its exec has succeeded. */
	/* An idle process in the command's group. A signal does not say whether it was for ptop
	 * alone or for its whole process group, but only the second kind reaches this one too. */
	pid_t witness;
	int witness_input;
	/* The command's orphans become ptop's children, so that they can still be found. */
	bool adopts_orphans;
	pthread_t reaper;
	sem_t may_reap;
};

/* It gets the limits, signal mask and ignored signals that ptop itself started with. */
bool command_prepare(struct launched_command *command, char *const *arguments, const int streams[3],
		     struct error *error);
bool command_release(struct launched_command *command, struct error *error);

/* As a shell would give it, or -1 while the command runs. Until command_let_go, it stays a zombie,
 * so /proc still has its totals. */
int command_exit_status(const struct launched_command *command);
void command_let_go(struct launched_command *command);

/* The requests to stop that ptop's whole process group has had, as a set of SIGNAL_BIT. */
uint64_t command_group_signals(const struct launched_command *command);
bool command_starts_ignoring(int signal_number);

/* Sends no signal: see command_tree.h. */
void command_end(struct launched_command *command);
