/* A target, looked up: which tasks, CPUs or cgroup it means. */
#pragma once

#include "pmu/events/sysfs.h"
#include "pmu/recorder.h"
#include "pmu/target/procfs.h"

struct scope_task {
	pid_t pid;
	pid_t tid; /* 0 for the whole process. */
};

struct target_scope {
	enum target_kind kind;
	ARRAY(struct scope_task) tasks; /* With children, none descends from another. */
	bool with_children;             /* Old and new. */
	bool holds_ptop;                /* ptop was started from within the target. */
	cpu_set_t online;
	cpu_set_t cpus; /* Those to sample. */
	char *cgroup_path;
	int cgroup; /* Its folder, or -1. */
	char label[160];
};

/* A command's task is the caller's to add. Call scope_deinit whatever the result. */
bool scope_init(struct target_scope *scope, const struct kernel *kernel,
		const struct recorder_options *options, struct error *error);
void scope_deinit(struct target_scope *scope);
