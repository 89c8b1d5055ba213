/* Opens the rings and the events on the target, within the limits on memory and descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "pmu/cost/calibrate.h"
#include "pmu/engine.h"

enum {
	/* For the files that the rest of ptop reads. */
	SPARE_DESCRIPTORS = 48
};

static int open_rings(struct engine *engine, uint64_t size)
{
	const uint64_t wake_bytes = plan_wake_bytes(&engine->options, &engine->events, size);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct channel channel = {0};
		if (!CPU_ISSET(cpu, &engine->scope.online))
			continue;
		if (!ring_open(&channel.ring, engine->kernel, getpid(), (int)cpu, size,
			       wake_bytes)) {
			const int cause = errno;
			engine_detach(engine);
			return cause;
		}
		channel.tallies = memory_zeroed(engine->events.count + 1, sizeof *channel.tallies);
		ARRAY_PUSH(&engine->channels, channel);
	}
	return 0;
}

/* Returns the limit as it then is. */
static size_t raise_descriptor_limit(size_t wanted)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (wanted > limit.rlim_max &&
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, wanted}) == 0)
		return wanted;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max;
}

int attach_descriptor_limit(void)
{
	return (int)MIN(raise_descriptor_limit(0), INT32_MAX) - SPARE_DESCRIPTORS;
}

static bool explain_ring(int cause, struct error *error)
{
	return error_set(error, "cannot map a ring for samples: %s. %s", strerror(cause),
			 cause == EMFILE ? "Raise `ulimit -n`."
					 : "Raise `ulimit -l`, or end your other profilers.");
}

bool attach_rings(struct engine *engine, struct error *error)
{
	const size_t cpu_count = (size_t)CPU_COUNT(&engine->scope.online);
	const uint64_t wanted = plan_ring_bytes(&engine->options, &engine->events, cpu_count);
	raise_descriptor_limit(0);
	uint64_t size = wanted;
	int cause;
	while ((cause = open_rings(engine, size)) && (cause == EPERM || cause == ENOMEM) &&
	       size > (uint64_t)sysconf(_SC_PAGESIZE))
		size /= 2;
	engine->wanted_ring_bytes = wanted;
	return !cause || explain_ring(cause, error);
}

bool attach_lend_ring(struct engine *engine, struct error *error)
{
	if (calibrate_has_room(engine->kernel))
		return true;
	struct channel *channel = ARRAY_LAST(&engine->channels);
	const struct ring lent = channel->ring;
	ring_close(&channel->ring, engine->kernel);
	prices_renew(&engine->prices);
	prices_wait(&engine->prices);
	if (ring_open(&channel->ring, engine->kernel, getpid(), lent.cpu, lent.size,
		      plan_wake_bytes(&engine->options, &engine->events, lent.size)))
		return true;
	const int cause = errno;
	free(channel->tallies);
	engine->channels.count--;
	return explain_ring(cause, error);
}

static void drain(void *engine)
{
	collector_drain(engine);
}

static size_t list_threads(void *context, pid_list *tids)
{
	struct engine *engine = context;
	/* The side band tells of the children of covered threads, and /proc of the others. */
	collector_drain(engine);
	usage_find_descendants(&engine->usage);
	return usage_list_threads(&engine->usage, tids);
}

static void leave_out(void *context, pid_t tid)
{
	struct engine *engine = context;
	usage_leave_out(&engine->usage, procfs_process_of(tid));
}

static void tell_of_left_out(struct engine *engine)
{
	const struct followed_task *first = NULL;
	size_t count = 0;
	ARRAY_EACH(followed, &engine->usage.tasks)
		if (followed->left_out && followed->last.state != 'Z' && !count++)
			first = followed;
	if (first)
		queue_notice(&engine->queue,
			     "%s child process%s left out, %s %s %d: you may not profile %s. Run "
			     "ptop with sudo.",
			     units_count(count).text, count == 1 ? " is" : "es are",
			     count == 1 ? "namely" : "such as", first->last.name, first->task.pid,
			     count == 1 ? "it" : "them");
}

static size_t count_threads(struct engine *engine)
{
	pid_list tids = {0};
	usage_list_threads(&engine->usage, &tids);
	const size_t count = MAX(tids.count, 1);
	ARRAY_FREE(&tids);
	return count;
}

static bool explain(struct engine *engine, int cause, pid_t tid, struct error *error)
{
	const char *label = engine->scope.label;
	if (cause == ESRCH)
		return error_set(error, "no such process: %s has exited.", label);
	if (cause == EMFILE || cause == ENFILE) {
		const size_t threads = count_threads(engine);
		const size_t per_thread = engine->channels.count * (engine->events.count + 1) + 8;
		return error_set(
			error,
			"cannot attach to %s: out of descriptors for its %s thread%s.\nRaise "
			"the limit with `ulimit -n %zu` as root, or %spick threads with -t.",
			label, units_count(threads).text, threads == 1 ? "" : "s",
			threads * per_thread + KIB,
			engine->usage.tasks.count > engine->scope.tasks.count
				? "leave out its children with --no-inherit, or "
				: "");
	}
	if (cause == EACCES || cause == EPERM) {
		AUTO_FREE char *folder = memory_format("/proc/%d", tid);
		struct stat status;
		const bool foreign = stat(folder, &status) == 0 && status.st_uid != geteuid();
		return error_set(error, "no permission to profile %s: it %s. Run ptop with sudo.",
				 label,
				 foreign ? "belongs to another user"
					 : "has privileges, or does not let itself be traced");
	}
	if (engine->scope.cgroup >= 0)
		return error_set(error,
				 "cannot sample %s: %s. It needs a kernel with CONFIG_CGROUP_PERF, "
				 "and a hierarchy with the perf_event controller.",
				 label, strerror(cause));
	return error_set(
		error,
		"cannot attach to %s: %s. Try fewer events in a group; -v shows each attempt.",
		label, strerror(cause));
}

static bool has_spare_descriptor(void)
{
	AUTO_CLOSE int descriptor = open("/", O_PATH | O_CLOEXEC);
	return descriptor >= 0 || (errno != EMFILE && errno != ENFILE);
}

static bool cover(struct engine *engine, struct attachment *attachment, struct error *error)
{
	const struct target_scope *scope = &engine->scope;
	pid_t refused = 0;
	int cause;
	if (scope->kind == TARGET_CPUS) {
		attachment->first_scan_rows = 1;
		cause = attachment_add_row(attachment, scope->cgroup,
					   scope->cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP);
	} else {
		const struct thread_lister lister = {list_threads, leave_out, drain, engine};
		cause = attachment_cover(attachment, &lister, &refused);
		/* Without a descriptor to list them with, there seem to be no threads. */
		if (cause == ESRCH && !has_spare_descriptor())
			cause = EMFILE;
	}
	/* A target that exits once it has been reached gives a short profile, not a failure. */
	return !cause || (cause == ESRCH && engine->tracking.rows.count) ||
	       explain(engine, cause, refused, error);
}

static void wait_for_exec(struct attachment *attachment)
{
	ARRAY_EACH(column, &attachment->columns)
		column->attr.disabled = column->attr.enable_on_exec = column->leader < 0;
}

/* Gives up exact addresses, the counters, and then the side band's own event, until the rest fits.
 */
static void fit_descriptors(struct engine *engine)
{
	const size_t threads = count_threads(engine);
	const size_t cpus = engine->channels.count;
	const size_t samplers = threads * cpus * engine->events.count + cpus + SPARE_DESCRIPTORS;
	const size_t with_trackers = samplers + threads * cpus;
	const size_t with_counters = with_trackers + threads * engine->tracking.columns.count;
	const size_t limit = raise_descriptor_limit(with_counters + with_counters / 4 + KIB);
	if (with_counters <= limit)
		return;
	if (event_is_companion(ARRAY_LAST(&engine->events))) {
		engine->events.count--;
		queue_notice(&engine->queue,
			     "Descriptors are short, so exact addresses are off. Raise `ulimit -n` "
			     "to %zu.",
			     with_counters + KIB);
		fit_descriptors(engine);
		return;
	}
	attachment_clear(&engine->tracking);
	engine->has_tracker = with_trackers <= limit;
	engine->tracker.context_switch &= engine->has_tracker;
	queue_notice(&engine->queue,
		     "Descriptors are short for %s thread%s, so %s off. Raise `ulimit -n` to %zu.",
		     units_count(threads).text, threads == 1 ? "" : "s",
		     engine->has_tracker ? "hardware counters and --stat are"
					 : "thread states and most counters are",
		     with_counters + KIB);
}

bool attach_tracking(struct engine *engine, struct error *error)
{
	polling_add_columns(engine);
	exits_add_columns(engine, count_threads(engine));
	fit_descriptors(engine);
	if (!engine->has_tracker) {
		ARRAY_EACH(event, &engine->events)
			if (event->off_cpu)
				return explain(engine, EMFILE, 0, error);
		return true;
	}
	/* On every CPU, since a mapping made on one is used on another. */
	ARRAY_EACH(channel, &engine->channels) {
		struct column column = {.attr = engine->tracker,
					.role = COLUMN_TRACKER,
					.number = (uint32_t)engine->events.count,
					.cpu = channel->ring.cpu,
					.leader = -1,
					.output = channel->ring.descriptor};
		if (engine->scope.kind == TARGET_CPUS &&
		    !CPU_ISSET((size_t)column.cpu, &engine->scope.cpus))
			column.attr.context_switch = 0;
		attachment_add_column(&engine->tracking, column);
	}
	if (engine->scope.kind == TARGET_COMMAND)
		wait_for_exec(&engine->tracking);
	if (!cover(engine, &engine->tracking, error))
		return false;
	exits_open_rings(engine);
	return true;
}

/* Where counters are few, the sampler would otherwise take turns with those of the timelines. A
 * pinned event that once finds no counter stops for good, so this spares any that must share:
 * with another sampler, or with whoever else wants the one counter that is precise on x86. */
static bool needs_pinning(const struct engine *engine, const struct event *event)
{
	if (event_is_precise(engine->kernel, event))
		return false;
	ARRAY_EACH(other, &engine->events)
		if (other != event && event_is_hardware(other) && !other->auxiliary)
			return false;
	return event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) && !event->member;
}

static void add_samplers(struct engine *engine, const struct ring *ring)
{
	struct attachment *sampling = &engine->sampling;
	bool has_side_band = engine->has_tracker;
	int leader = -1;
	ARRAY_EACH(event, &engine->events) {
		const int encoding = event_encoding_on(event, ring->cpu);
		leader = event->member ? leader : -1;
		if (encoding < 0)
			continue;
		struct column column = {.attr = event_attr(event, (size_t)encoding),
					.role = COLUMN_SAMPLER,
					.number = (uint32_t)(event - engine->events.items),
					.cpu = ring->cpu,
					.leader = leader,
					.output = ring->descriptor};
		column.attr.pinned |= needs_pinning(engine, event);
		if (!has_side_band) {
			plan_side_band(&column.attr, &engine->tracker);
			column.attr.mmap_data = engine->tracker.mmap_data;
		}
		has_side_band = true;
		leader = leader < 0 ? (int)sampling->columns.count : leader;
		attachment_add_column(sampling, column);
	}
}

bool attach_sampling(struct engine *engine, bool first, struct error *error)
{
	ARRAY_EACH(channel, &engine->channels)
		if (CPU_ISSET((size_t)channel->ring.cpu, &engine->scope.cpus))
			add_samplers(engine, &channel->ring);
	if (first && engine->scope.kind == TARGET_COMMAND)
		wait_for_exec(&engine->sampling);
	if (!cover(engine, &engine->sampling, error))
		return false;
	if (first)
		tell_of_left_out(engine);
	return true;
}
