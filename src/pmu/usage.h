/* The target's CPU time and page faults by the scheduler's own account, which any user may read.
 * It also knows which processes the target has grown to. */
#pragma once

#include "pmu/scope.h"

struct followed_task {
	struct scope_task task;
	bool named;  /* By the user, as opposed to born since. */
	bool forked; /* Since sampling began, so the children that it reaps may be ours. */
	bool gone;
	struct task_status first;
	struct task_status last;
};

struct usage {
	const struct scope *scope;
	ARRAY(struct followed_task) tasks;  /* Parents before their children. */
	uint64_t retired[USAGE_PART_COUNT]; /* Of descendants that have gone. */
	uint64_t machine_first[USAGE_PART_COUNT];
	uint64_t total[USAGE_PART_COUNT]; /* Since usage_init. It never falls. */
	bool known;
};

void usage_init(struct usage *usage, const struct scope *scope);
void usage_deinit(struct usage *usage);
void usage_note_fork(struct usage *usage, pid_t parent, pid_t child);
void usage_update(struct usage *usage);

/* Appends the threads that are, or should be, sampled now. */
void usage_list_threads(const struct usage *usage, pid_list *tids);
