#include "pmu/capture/threads/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"

enum {
	/* For the files that the rest of ptop reads. */
	SPARE_DESCRIPTORS = 48,
	/* In a busy target every scan finds new threads, but after the first few they have all
	 * inherited the events. Only a thread that exited before it was reached calls for more. */
	USUAL_SCANS = 3,
	MOST_SCANS = 20,
	CELLS_BETWEEN_DRAINS = 64,
};

int attach_descriptor_limit(void)
{
	return (int)MIN(file_raise_descriptor_limit(0), INT32_MAX) - SPARE_DESCRIPTORS;
}

size_t attach_count_threads(const struct usage *usage)
{
	AUTO_FREE pid_list tids = {0};
	usage_list_threads(usage, &tids);
	return MAX(tids.count, 1);
}

enum tracking_room attach_fit_descriptors(const struct capture_request *request,
					  struct event_table *tracking)
{
	const size_t threads = attach_count_threads(request->usage);
	const size_t cpus = (size_t)CPU_COUNT(&request->target->online);
	const size_t samplers = threads * cpus * request->events->count + cpus + SPARE_DESCRIPTORS;
	const size_t with_side_band = samplers + threads * cpus;
	const size_t with_counters = with_side_band + threads * tracking->columns.count;
	const size_t with_switches = with_counters + threads * cpus;
	const size_t limit = file_raise_descriptor_limit(with_switches + with_switches / 4 + KIB);
	if (with_counters <= limit)
		return with_switches <= limit ? ROOM_FOR_SWITCHES_APART : ROOM_FOR_SIDE_BAND;
	if (event_is_companion(ARRAY_LAST(request->events))) {
		request->events->count--;
		queue_notice(request->intake->queue,
			     "Descriptors are short, so exact addresses are off. Raise `ulimit -n` "
			     "to %zu.",
			     with_counters + KIB);
		return attach_fit_descriptors(request, tracking);
	}
	event_table_clear(tracking);
	queue_notice(request->intake->queue,
		     "Descriptors are short for %s thread%s, so %s off. Raise `ulimit -n` to %zu.",
		     units_count(threads).text, threads == 1 ? "" : "s",
		     with_side_band <= limit ? "hardware counters and --stat are"
					     : "thread states and most counters are",
		     with_counters + KIB);
	return with_side_band <= limit ? ROOM_FOR_SIDE_BAND : ROOM_FOR_SAMPLERS;
}

/* A thread that is exiting can give other errors than ESRCH. */
static bool has_exited(pid_t tid, int cause)
{
	return cause == ESRCH || cause == ENOENT ||
	       (cause != EMFILE && cause != ENFILE && !procfs_process_of(tid));
}

struct thread_scan {
	size_t opened;
	size_t missed;
	int cause;
};

static struct thread_scan scan_once(struct event_table *table, struct usage *usage,
				    struct map *tried)
{
	struct thread_scan scan = {0};
	AUTO_FREE pid_list tids = {0};
	size_t drain_at = table->cells.count + CELLS_BETWEEN_DRAINS;
	/* FORK records name the children of threads that have events, and /proc the others. */
	ring_set_drain(table->rings);
	usage_find_descendants(usage);
	const size_t named = usage_list_threads(usage, &tids);
	for (size_t index = 0; !scan.cause && index < tids.count; index++) {
		const pid_t tid = tids.items[index];
		if ((*map_at(tried, (uint64_t)tid))++)
			continue;
		const int cause = event_table_add_row(table, tid);
		scan.opened += !cause;
		if (!cause && index >= named)
			*map_at(&table->descendants, (uint64_t)tid) = true;
		if (cause && has_exited(tid, cause)) {
			scan.missed++;
		} else if ((cause == EACCES || cause == EPERM) && index >= named) {
			usage_leave_out(usage, procfs_process_of(tid));
		} else if (cause) {
			scan.cause = cause;
			table->refused = tid;
		}
		if (table->cells.count >= drain_at) {
			ring_set_drain(table->rings);
			drain_at = table->cells.count + CELLS_BETWEEN_DRAINS;
		}
	}
	return scan;
}

/* A thread that exits meanwhile is no failure. ESRCH means that all did. */
static int scan_until_stable(struct event_table *table, struct usage *usage)
{
	CLEANUP(map_deinit) struct map tried = {0};
	table->first_scan_rows = SIZE_MAX;
	struct thread_scan scan = scan_once(table, usage, &tried);
	table->first_scan_rows = table->rows.count;
	if (scan.cause)
		return scan.cause;
	/* A failure from here on is on a new thread, which has most likely inherited the events. */
	for (int count = 1; !scan.cause && count < MOST_SCANS &&
			    (scan.missed || (scan.opened && count < USUAL_SCANS));
	     count++)
		scan = scan_once(table, usage, &tried);
	return table->rows.count ? 0 : scan.cause ? scan.cause : ESRCH;
}

static bool has_spare_descriptor(void)
{
	AUTO_CLOSE int descriptor = open("/", O_PATH | O_CLOEXEC);
	return descriptor >= 0 || (errno != EMFILE && errno != ENFILE);
}

int attach_table(struct event_table *table, struct usage *usage, bool at_exec)
{
	const struct resolved_target *target = usage->target;
	ARRAY_EACH(column, &table->columns)
		if (at_exec)
			column->attr.disabled = column->attr.enable_on_exec = column->leader < 0;
	if (target->kind == TARGET_CPUS)
		return event_table_add_cpu_row(table, target->cgroup);
	const int cause = scan_until_stable(table, usage);
	/* Without a descriptor to list them with, there seem to be no threads. */
	return cause == ESRCH && !has_spare_descriptor() ? EMFILE : cause;
}

bool attach_explain(const struct capture_request *request, int cause, pid_t refused,
		    struct error *error)
{
	const struct usage *usage = request->usage;
	const struct resolved_target *target = usage->target;
	const char *label = target->label;
	if (cause == ESRCH)
		return error_set(error, "no such process: %s has exited.", label);
	if (cause == EMFILE || cause == ENFILE) {
		const size_t threads = attach_count_threads(usage);
		const size_t per_thread =
			(size_t)CPU_COUNT(&target->online) * (request->events->count + 1) + 8;
		return error_set(
			error,
			"cannot attach to %s: out of descriptors for its %s thread%s.\nRaise "
			"the limit with `ulimit -n %zu` as root, or %spick threads with -t.",
			label, units_count(threads).text, threads == 1 ? "" : "s",
			threads * per_thread + KIB,
			usage->tasks.count > target->tasks.count
				? "leave out its children with --no-inherit, or "
				: "");
	}
	if (cause == EACCES || cause == EPERM) {
		AUTO_FREE char *folder = memory_format("/proc/%d", refused);
		struct stat status;
		const bool foreign = stat(folder, &status) == 0 && status.st_uid != geteuid();
		return error_set(error, "no permission to profile %s: it %s. Run ptop with sudo.",
				 label,
				 foreign ? "belongs to another user"
					 : "has privileges, or does not let itself be traced");
	}
	if (target->cgroup >= 0)
		return target_explain_cgroup(target, cause, error);
	return error_set(
		error,
		"cannot attach to %s: %s. Try fewer events in a group; -v shows each attempt.",
		label, strerror(cause));
}

void attach_warn_of_left_out(const struct usage *usage, struct queue *notices)
{
	const struct followed_task *first = NULL;
	size_t count = 0;
	ARRAY_EACH(followed, &usage->tasks)
		if (followed->left_out && followed->last.state != 'Z' && !count++)
			first = followed;
	if (first)
		queue_notice(notices,
			     "%s child process%s left out, %s %s %d: you may not profile %s. Run "
			     "ptop with sudo.",
			     units_count(count).text, count == 1 ? " is" : "es are",
			     count == 1 ? "namely" : "such as", first->last.name, first->task.pid,
			     count == 1 ? "it" : "them");
}
