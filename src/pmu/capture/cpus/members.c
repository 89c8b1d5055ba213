#include "pmu/capture/cpus/members.h"

#include <unistd.h>

static pid_t number_of(const struct followed_task *followed)
{
	return followed->task.tid ? followed->task.tid : followed->task.pid;
}

/* A member's new children are members by birth. So a scan can have missed only the children of
 * those that it had to enrol, and a target that forks without end needs no more scans than another.
 */
static void enrol_tree(const struct filter *filter, struct usage *usage)
{
	size_t seen = 0;
	for (bool enrolled = true; enrolled; usage_find_descendants(usage))
		for (enrolled = false; seen < usage->tasks.count; seen++)
			enrolled |= !filter_set_member(filter, number_of(&usage->tasks.items[seen]),
						       true);
	/* One may have exited before it was enrolled, and its number be a stranger's. Or it was
	 * found half born, and the program has only then given it the bit that its parent used to
	 * have. */
	ARRAY_EACH(followed, &usage->tasks) {
		struct task_status status;
		if (!procfs_status(followed->task.pid, number_of(followed), &status))
			continue;
		filter_set_member(filter, number_of(followed),
				  status.birth == followed->first.birth);
	}
}

bool members_enrol(const struct filter *filter, const struct capture_request *request,
		   struct error *error)
{
	const struct resolved_target *target = request->target;
	struct filter_settings *settings = filter->settings;
	settings->keeps_all = target->kind == TARGET_CPUS;
	settings->by_thread = target->kind == TARGET_THREADS;
	settings->follows_children = target->with_children;
	settings->own_pid = (uint32_t)getpid();
	if (target->kind == TARGET_COMMAND)
		settings->awaited_pid = (uint32_t)target->tasks.items[0].pid;
	if (target_was_running(target))
		enrol_tree(filter, request->usage);
	__atomic_store_n(&settings->on, true, __ATOMIC_SEQ_CST);
	/* Those born until now are members, but left no note. */
	usage_find_descendants(request->usage);
	return !target_was_running(target) || usage_any_alive(request->usage) ||
	       error_set(error, "no such process: %s has exited.", target->label);
}

cpu_set_t members_allowed_cpus(const struct usage *usage)
{
	const cpu_set_t *online = &usage->target->online;
	cpu_set_t allowed = {0};
	/* The first thread is nearly always allowed everywhere, which spares listing the others. */
	if (sched_getaffinity(number_of(usage->tasks.items), sizeof allowed, &allowed) == 0 &&
	    CPU_EQUAL(&allowed, online))
		return allowed;
	AUTO_FREE pid_list tids = {0};
	usage_list_threads(usage, &tids);
	ARRAY_EACH(tid, &tids) {
		cpu_set_t own;
		if (sched_getaffinity(*tid, sizeof own, &own) == 0)
			CPU_OR(&allowed, &allowed, &own);
	}
	CPU_AND(&allowed, &allowed, online);
	return allowed;
}
