#include "pmu/target/target.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/text.h"

static void add_task(struct resolved_target *target, struct target_task task)
{
	ARRAY_EACH(known, &target->tasks)
		if (known->pid == task.pid && known->tid == task.tid)
			return;
	ARRAY_PUSH(&target->tasks, task);
}

static bool add_number(struct resolved_target *target, const char *word, struct error *error)
{
	const bool thread = target->kind == TARGET_THREADS;
	uint64_t id;
	const pid_t pid =
		units_parse_count(word, &id) && id <= INT_MAX ? procfs_process_of((pid_t)id) : 0;
	if (!pid)
		return error_set(error, "no such %s: %s. `%s` lists them.",
				 thread ? "thread" : "process", word, thread ? "ps -eL" : "ps -e");
	add_task(target, (struct target_task){pid, thread ? (pid_t)id : 0});
	return true;
}

/* The kernel cuts a name to 15 bytes, so the command line counts as well. */
static bool has_name(pid_t pid, const struct task_status *status, const char *name)
{
	CLEANUP(buffer_deinit) struct buffer line = {0};
	return strcmp(status->name, name) == 0 ||
	       (file_read(&line, "/proc/%d/cmdline", pid) &&
		strcmp(text_file_name(buffer_text(&line)), name) == 0);
}

static bool add_name(struct resolved_target *target, const char *name, struct error *error)
{
	AUTO_FREE pid_list pids = procfs_processes();
	bool found = false;
	ARRAY_EACH(pid, &pids) {
		struct task_status status;
		if (*pid != getpid() && procfs_status(*pid, *pid, &status) &&
		    has_name(*pid, &status, name)) {
			add_task(target, (struct target_task){.pid = *pid});
			found = true;
		}
	}
	return found ||
	       error_set(error, "no such process: none is named '%s'. `ps -e` lists them.", name);
}

/* A server's workers often share its name. They are in its tree anyway. */
static void keep_roots(struct resolved_target *target)
{
	CLEANUP(map_deinit) struct map named = {0};
	ARRAY_EACH(task, &target->tasks)
		*map_at(&named, (uint64_t)task->pid) = true;
	ARRAY_KEEP_IF(task, &target->tasks, !procfs_descends_from(task->pid, &named));
	target->holds_ptop = procfs_descends_from(getpid(), &named);
}

static bool find_tasks(struct resolved_target *target, const char *ids, struct error *error)
{
	static const char SEPARATORS[] = ", \t\n";
	AUTO_FREE char *words = memory_copy_text(ids ? ids : "");
	char *rest = NULL;
	for (const char *word = strtok_r(words, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest)) {
		const bool number = !word[strspn(word, "0123456789")];
		if (!number && target->kind == TARGET_THREADS)
			return error_usage(error, "-t takes thread numbers, not '%s'.", word);
		if (!(number ? add_number(target, word, error) : add_name(target, word, error)))
			return false;
	}
	if (!target->tasks.count)
		return error_usage(error, "no process was given. Use -p PID or -p NAME.");
	const size_t others = target->tasks.count - 1;
	if (target->with_children)
		keep_roots(target);
	const struct target_task *first = target->tasks.items;
	const pid_t id = first->tid ? first->tid : first->pid;
	struct task_status status = {.name = "?"};
	procfs_status(first->pid, id, &status);
	if (!others)
		snprintf(target->label, sizeof target->label, "%s %d", status.name, id);
	else
		snprintf(target->label, sizeof target->label, "%s %d and %zu more", status.name, id,
			 others);
	return true;
}

static bool find_cgroup(struct resolved_target *target, const struct kernel *kernel,
			const char *name, struct error *error)
{
	/* The controller is in its own hierarchy if it has one, and else in the unified one. */
	static const char *const MOUNTS[] = {"/sys/fs/cgroup/perf_event/",
					     "/sys/fs/cgroup/unified/", "/sys/fs/cgroup/", ""};
	for (size_t index = 0; index < COUNT_OF(MOUNTS); index++) {
		AUTO_FREE char *path = memory_format("%s%s%s", kernel->root, MOUNTS[index], name);
		AUTO_FREE char *members = memory_format("%s/cgroup.procs", path);
		if (access(members, F_OK) != 0)
			continue;
		target->cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		target->cgroup_path = memory_copy_text(path);
		break;
	}
	snprintf(target->label, sizeof target->label, "cgroup %s", name);
	return target->cgroup >= 0 ||
	       error_set(error,
			 "no such cgroup: %s. Give its path below /sys/fs/cgroup, as "
			 "/proc/PID/cgroup shows it.",
			 name);
}

static bool find_cpus(struct resolved_target *target, const char *list, struct error *error)
{
	if (!sysfs_parse_cpus(list, &target->cpus))
		return error_usage(error, "-C takes a list of CPUs such as 0-3,8, not '%s'.", list);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &target->cpus) && !CPU_ISSET(cpu, &target->online))
			return error_set(
				error, "CPU %zu is not online. `lscpu` lists those that are.", cpu);
	snprintf(target->label, sizeof target->label, "CPU%s %s",
		 CPU_COUNT(&target->cpus) > 1 ? "s" : "", list);
	return true;
}

bool target_resolve(struct resolved_target *target, const struct kernel *kernel,
		    const struct recorder_options *options, struct error *error)
{
	const struct target *given = &options->target;
	*target = (struct resolved_target){.kind = given->kind, .cgroup = -1, .label = "all CPUs"};
	target->with_children = !options->no_inherit &&
				(given->kind == TARGET_PROCESSES || given->kind == TARGET_COMMAND);
	target->cpus = target->online = sysfs_online_cpus(kernel);
	target->any_cpu = !given->cpus;
	if (given->cpus && !find_cpus(target, given->cpus, error))
		return false;
	if (target_was_running(target))
		return find_tasks(target, given->ids, error);
	if (given->kind == TARGET_CPUS)
		return !given->cgroup || find_cgroup(target, kernel, given->cgroup, error);
	return (given->kind == TARGET_COMMAND && given->command && given->command[0]) ||
	       error_usage(error, "nothing to profile. Give -p PID, -a or -- COMMAND.");
}

bool target_explain_cgroup(const struct resolved_target *target, int cause, struct error *error)
{
	return error_set(error,
			 "cannot sample %s: %s. It needs a kernel with CONFIG_CGROUP_PERF, and a "
			 "hierarchy with the perf_event controller.",
			 target->label, strerror(cause));
}

void target_add_threads(struct target_task task, pid_list *tids)
{
	if (task.tid)
		ARRAY_PUSH(tids, task.tid);
	else
		procfs_add_threads(task.pid, tids);
}

void target_deinit(struct resolved_target *target)
{
	ARRAY_FREE(&target->tasks);
	free(target->cgroup_path);
	file_close(&target->cgroup);
}
