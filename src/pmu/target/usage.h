/* The target's processes, and their CPU time and page faults as /proc has them, which any user may
 * read. For whole CPUs or a cgroup it has the times alone. */
#pragma once

#include "pmu/target/target.h"

struct followed_task {
	struct target_task task;
	bool named;    /* By the user, as opposed to descended from one that was. */
	bool found;    /* In /proc, as opposed to seen being born. */
	bool left_out; /* The user may not profile it, so its time is not the target's. */
	bool heir;     /* Born during the run to a named one, or to an heir. */
	bool gone;
	struct task_status first;
	struct task_status last;
};

struct usage {
	const struct resolved_target *target;
	ARRAY(struct followed_task) tasks; /* Parents before their children. */
	struct map place_of_pid;           /* In `tasks`, plus one. */
	struct map unrelated; /* Processes found not to be descendants, since the last update. */
	/* What descendants had used before the run. Reaping them adds that to their parents. */
	uint64_t before_run[USAGE_PART_COUNT];
	uint64_t exited[USAGE_PART_COUNT]; /* What descendants that have gone used in the run. */
	uint64_t exited_count;
	uint64_t machine_first[USAGE_PART_COUNT];
	uint64_t total[USAGE_PART_COUNT]; /* Since usage_init. It never falls. */
	bool known;
	bool misses_children; /* Nobody waits for them, so `total` lacks the brief ones. */
};

void usage_init(struct usage *usage, const struct resolved_target *target);
void usage_deinit(struct usage *usage);
void usage_note_fork(struct usage *usage, pid_t parent, pid_t child);
/* Follows the descendants whose birth was not seen. */
void usage_find_descendants(struct usage *usage);
void usage_leave_out(struct usage *usage, pid_t pid);
void usage_update(struct usage *usage);

/* Whether any task that the run waits for is still there. In ptop's own tree those are the named
 * ones and their heirs, since others may be waiting for ptop. */
bool usage_any_alive(const struct usage *usage);

/* Lists the threads that are, or should be, sampled now. Those of the named tasks come first, and
 * their number is returned. */
size_t usage_list_threads(const struct usage *usage, pid_list *tids);
