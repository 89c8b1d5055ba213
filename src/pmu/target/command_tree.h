/* Ends a command and its descendants, with exactly one signal each where that can be known.
 *
 * A signal to ptop's process group has reached most of them already. Otherwise the command gets
 * SIGTERM, and passes it on as it sees fit. ptop signals only those that no parent will. */
#pragma once

#include "pmu/target/command.h"
#include "pmu/target/procfs.h"

enum {
	/* The wait for a process that may be shutting down already: on a signal from a parent that
	 * has since exited, or at the end of its input. */
	COMMAND_TREE_GRACE_SECONDS = 10
};

struct command_process {
	pid_t pid;
	struct task_status status;
	bool left_alone; /* A daemon, or one that ptop may not signal. */
	bool signalled;
	bool born_after_signal; /* It may be part of the shutdown, such as a cleanup job. */
	bool parent_may_signal;
	bool holds_up_shell; /* Its parent is a shell, which runs no trap until it has exited. */
	pid_t upstream;      /* The stage before it in a pipeline, which needs it as a reader. */
	uint64_t alone_ns;   /* When it became ptop's job to end it, or 0. */
};

/* All zeroes but for `command` is a tree that has not been looked at yet. */
struct command_tree {
	const struct launched_command *command;
	ARRAY(struct command_process) members; /* The living, parents first. */
	struct map place_of_pid;               /* In `members`, plus one. */
	struct map unrelated;
	bool stopping;
};

void command_tree_deinit(struct command_tree *tree);

/* Sees who lives. After command_tree_stop, it also signals those whose turn has come. */
void command_tree_update(struct command_tree *tree);

void command_tree_stop(struct command_tree *tree);
void command_tree_kill(struct command_tree *tree);
