#include "pmu/target/usage.h"

#include <errno.h>

#include "core/base/file.h"

static bool read_cgroup(const struct resolved_target *target, uint64_t *usage)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!file_read(&text, "%s/cpu.stat", target->cgroup_path))
		return false;
	usage[USAGE_USER_NS] = procfs_number_after(&text, "user_usec", 10) * NS_PER_US;
	usage[USAGE_SYSTEM_NS] = procfs_number_after(&text, "system_usec", 10) * NS_PER_US;
	return true;
}

static bool read_machine(const struct resolved_target *target, uint64_t *usage)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		WAITING,
		INTERRUPT,
		SOFT_INTERRUPT,
		COLUMNS
	};
	if (target->cgroup_path)
		return read_cgroup(target, usage);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!file_read(&text, "/proc/stat"))
		return false;
	for (char *line = strstr(buffer_text(&text), "\ncpu"); line; line = strstr(line, "\ncpu")) {
		const size_t cpu = strtoul(line + strlen("\ncpu"), &line, 10);
		uint64_t ticks[COLUMNS];
		for (size_t column = 0; column < COLUMNS; column++)
			ticks[column] = strtoull(line, &line, 10);
		if (!CPU_ISSET(cpu, &target->cpus))
			continue;
		usage[USAGE_USER_NS] += procfs_ticks_to_ns(ticks[USER] + ticks[NICE]);
		usage[USAGE_SYSTEM_NS] += procfs_ticks_to_ns(ticks[SYSTEM] + ticks[INTERRUPT] +
							     ticks[SOFT_INTERRUPT]);
	}
	return true;
}

static void follow(struct usage *usage, struct followed_task followed)
{
	ARRAY_PUSH(&usage->tasks, followed);
	*map_at(&usage->place_of_pid, (uint64_t)followed.task.pid) = usage->tasks.count;
}

static struct followed_task *find_followed(const struct usage *usage, pid_t pid)
{
	const uint64_t place = map_get(&usage->place_of_pid, (uint64_t)pid);
	return place ? &usage->tasks.items[place - 1] : NULL;
}

/* Reads the baselines, children before their parents. The other way round, all the time of a child
 * that is reaped in between would count for the run. */
static void read_first(struct usage *usage, size_t from)
{
	for (size_t index = usage->tasks.count; index-- > from;) {
		struct followed_task *followed = &usage->tasks.items[index];
		procfs_status(followed->task.pid, followed->task.tid, &followed->first);
		followed->last = followed->first;
	}
}

void usage_find_descendants(struct usage *usage)
{
	/* A command has its events before it can have any. */
	if (!usage->target->with_children || usage->target->kind != TARGET_PROCESSES)
		return;
	const size_t known = usage->tasks.count;
	AUTO_FREE pid_list found = procfs_descendants(&usage->place_of_pid, &usage->unrelated);
	ARRAY_EACH(pid, &found)
		follow(usage, (struct followed_task){.task.pid = *pid, .found = true});
	read_first(usage, known);
}

void usage_init(struct usage *usage, const struct resolved_target *target)
{
	*usage = (struct usage){.target = target, .known = true};
	if (target->kind == TARGET_CPUS)
		usage->known = read_machine(target, usage->machine_first);
	ARRAY_EACH(task, &target->tasks)
		follow(usage, (struct followed_task){.task = *task, .named = true, .found = true});
	usage_find_descendants(usage);
	read_first(usage, 0);
}

void usage_deinit(struct usage *usage)
{
	ARRAY_FREE(&usage->tasks);
	map_deinit(&usage->place_of_pid);
	map_deinit(&usage->unrelated);
}

void usage_note_fork(struct usage *usage, pid_t parent, pid_t child)
{
	/* The parent's own birth may wait in another CPU's ring. */
	const struct followed_task *known = find_followed(usage, parent);
	const bool heir = !known || known->named || known->heir;
	if (usage->target->with_children && !find_followed(usage, child))
		follow(usage, (struct followed_task){.task.pid = child, .heir = heir});
}

void usage_leave_out(struct usage *usage, pid_t pid)
{
	struct followed_task *followed = find_followed(usage, pid);
	/* One whose birth was seen has inherited the events. */
	if (followed && followed->found)
		followed->left_out = true;
}

/* False if no descriptor was left to look with, which says nothing about the task. */
static bool refresh(struct followed_task *followed)
{
	struct task_status now;
	errno = 0;
	const bool found =
		!followed->gone && procfs_status(followed->task.pid, followed->task.tid, &now);
	if (!found && (errno == EMFILE || errno == ENFILE))
		return false;
	followed->gone = !found || (followed->last.birth && now.birth != followed->last.birth);
	if (!followed->gone)
		followed->last = now;
	return true;
}

/* Summing each process's own time misses those too brief to be seen. Summing the living and what
 * they reaped misses those that nobody waited for. So the larger sum is used. */
static void sum_tasks(struct usage *usage, uint64_t *sum)
{
	uint64_t with_reaped[USAGE_PART_COUNT] = {0};
	uint64_t reaped_faults = 0;
	size_t kept = 0;
	usage->known = true;
	map_deinit(&usage->place_of_pid);
	map_deinit(&usage->unrelated);
	ARRAY_EACH(followed, &usage->tasks) {
		usage->known &= refresh(followed);
		if (followed->left_out)
			followed->first = followed->last;
		const struct task_status *first = &followed->first;
		const bool dropped = followed->gone && !followed->named;
		for (size_t part = 0; part < USAGE_PART_COUNT; part++) {
			const uint64_t growth = MAX(followed->last.used[part], first->used[part]) -
						first->used[part];
			const uint64_t reaped = followed->last.reaped[part] - first->reaped[part];
			(dropped ? usage->exited : sum)[part] += growth;
			if (dropped)
				usage->before_run[part] += first->used[part] + first->reaped[part];
			else
				with_reaped[part] +=
					growth + (usage->target->with_children ? reaped : 0);
		}
		usage->exited_count += dropped;
		reaped_faults += followed->last.reaped[USAGE_FAULTS] - first->reaped[USAGE_FAULTS];
		if (!dropped)
			usage->tasks.items[kept++] = *followed;
		if (!followed->gone)
			*map_at(&usage->place_of_pid, (uint64_t)followed->task.pid) = kept;
	}
	usage->tasks.count = kept;
	/* A reaped child adds at least one fault to its parent, while its time may round to 0. */
	usage->misses_children = reaped_faults < usage->exited_count;
	for (size_t part = 0; part < USAGE_PART_COUNT; part++)
		sum[part] =
			MAX(sum[part] + usage->exited[part],
			    with_reaped[part] - MIN(usage->before_run[part], with_reaped[part]));
}

void usage_update(struct usage *usage)
{
	uint64_t sum[USAGE_PART_COUNT] = {0};
	if (usage->target->kind == TARGET_CPUS)
		read_machine(usage->target, sum);
	else
		sum_tasks(usage, sum);
	for (size_t part = 0; part < USAGE_PART_COUNT; part++)
		if (sum[part] > usage->machine_first[part] + usage->total[part])
			usage->total[part] = sum[part] - usage->machine_first[part];
}

bool usage_any_alive(const struct usage *usage)
{
	ARRAY_EACH(followed, &usage->tasks) {
		const struct target_task task = followed->task;
		struct task_status now;
		if (followed->gone ||
		    (usage->target->holds_ptop && !followed->named && !followed->heir))
			continue;
		/* The first thread's file is quick to read, however many threads there are. */
		if (procfs_status(task.pid, task.tid ? task.tid : task.pid, &now) &&
		    (!followed->last.birth || now.birth == followed->last.birth) &&
		    (task.tid ? now.state != 'Z' : procfs_is_alive(&now)))
			return true;
	}
	return false;
}

size_t usage_list_threads(const struct usage *usage, pid_list *tids)
{
	size_t named = 0;
	ARRAY_EACH(followed, &usage->tasks) {
		if (followed->gone || followed->left_out)
			continue;
		target_add_threads(followed->task, tids);
		named = followed->named ? tids->count : named;
	}
	return named;
}
