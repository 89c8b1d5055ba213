/* A target, looked up: which tasks, CPUs or cgroup it means. */
#pragma once

#include "pmu/events/sysfs.h"
#include "pmu/recorder.h"
#include "pmu/target/procfs.h"

struct target_task {
	pid_t pid;
	pid_t tid; /* 0 for the whole process. */
};

struct resolved_target {
	enum target_kind kind;
	ARRAY(struct target_task) tasks; /* With children, none descends from another. */
	bool with_children;              /* Those that exist, and those to come. */
	bool holds_ptop;                 /* ptop was started from within the target. */
	cpu_set_t online;
	cpu_set_t cpus; /* Those to sample. */
	bool any_cpu;   /* Also those that come online later. */
	char *cgroup_path;
	int cgroup; /* Its folder, or -1. */
	char label[160];
};

/* A command's task is the caller's to add. Call target_deinit whatever the result. */
bool target_resolve(struct resolved_target *target, const struct kernel *kernel,
		    const struct recorder_options *options, struct error *error);
void target_deinit(struct resolved_target *target);

/* Sets `error` for an event that would not open on the cgroup, and returns false. */
bool target_explain_cgroup(const struct resolved_target *target, int cause, struct error *error);

static inline bool target_wants_cpu(const struct resolved_target *target, int cpu)
{
	return target->any_cpu || CPU_ISSET((size_t)cpu, &target->cpus);
}

/* Appends the task's one thread, or all of its process's. */
void target_add_threads(struct target_task task, pid_list *tids);

/* Whether ptop attaches to tasks that ran before it, with -p or -t. */
static inline bool target_was_running(const struct resolved_target *target)
{
	return target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS;
}
