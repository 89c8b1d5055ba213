/* The consumer's side of the engine: what the collector queued, with what /proc has to add. */
#include "pmu/recorder.h"

#include <math.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/thread.h"
#include "pmu/capture/threads/lifetimes.h"
#include "pmu/capture/threads/unsampled.h"
#include "pmu/engine.h"
#include "pmu/target/snapshot.h"

enum {
	THREADS_BETWEEN_DRAINS = 64
};

/* However often records are lost, a process's mappings are read no more often than this. */
static const uint64_t REREAD_NS = 200 * NS_PER_MS;

enum {
	EXITS_REMEMBERED = 1024
};

struct recorder {
	struct source source;
	struct engine engine;
	pthread_t collector;
	bool collecting;
	struct utsname machine;
	uint64_t start_ns;
	uint64_t latest_ns;

	struct queue own; /* Records from /proc, which go before the collector's next. */
	bool has_own;
	struct snapshot snapshot;
	/* The collector's latest record, with those that go just before and after it. */
	record_list ready;
	size_t next_ready;
	ARRAY(struct unsampled) unsampled;
	bool counts_lifetimes;
	struct lifetimes lifetimes;
	struct map known_ns;            /* By pid: since when its mappings have been followed. */
	struct map maps_hashes;         /* By pid. */
	pid_t exited[EXITS_REMEMBERED]; /* A ring. Samples can follow an EXIT. */
	size_t exit_count;
	uint64_t doubt_ns; /* Mappings followed since before this may be incomplete. */
};

static void push_run(struct recorder *recorder)
{
	struct engine *engine = &recorder->engine;
	uname(&recorder->machine);
	struct record record = record_of(RECORD_RUN, 0);
	record.run = (struct run_record){
		.start_ns = engine->start_ns,
		.date_ns = clock_date_ns() - (clock_now_ns() - engine->start_ns),
		.architecture = engine->kernel->architecture,
		.target = engine->scope.label,
		.host = recorder->machine.nodename,
		.kernel_release = recorder->machine.release,
		.page_bytes = (uint64_t)sysconf(_SC_PAGESIZE),
		.huge_page_bytes = sysfs_huge_page_bytes(engine->kernel),
		.ring_bytes = engine->channels.items[0].ring.size,
		.cpu_count = (uint32_t)CPU_COUNT(&engine->scope.cpus),
		.timed = true,
		.counts_loss = true,
		.system_wide = engine->scope.kind == TARGET_CPUS,
		.has_switches = engine->tracker.context_switch,
	};
	queue_push(&recorder->own, LANE_UNBOUNDED, &record);
	for (uint32_t number = 0; number < engine->events.count; number++) {
		record = engine_describe_event(engine, number, 0);
		queue_push(&recorder->own, LANE_UNBOUNDED, &record);
	}
}

static void prepare_snapshots(struct recorder *recorder)
{
	const struct engine *engine = &recorder->engine;
	recorder->snapshot = (struct snapshot){
		.queue = &recorder->own,
		.with_data = engine->tracker.mmap_data,
		.off_cpu_event = NO_ID,
	};
	ARRAY_EACH(event, &engine->events)
		if (event->off_cpu) {
			recorder->snapshot.off_cpu_event = (uint32_t)(event - engine->events.items);
			recorder->snapshot.off_cpu_attr = event->attr;
		}
}

static void prepare_unsampled(struct recorder *recorder)
{
	const struct engine *engine = &recorder->engine;
	ARRAY_EACH(timed, &engine->run_time.events) {
		const struct perf_event_attr attr =
			event_attr(&engine->events.items[timed->number], 0);
		ARRAY_EXTEND(&recorder->unsampled, recorder->unsampled.count + 1);
		unsampled_init(ARRAY_LAST(&recorder->unsampled), timed->number, &attr,
			       engine->tracker.context_switch);
	}
}

static void read_mappings(struct recorder *recorder, pid_t pid, uint64_t time_ns)
{
	*map_at(&recorder->known_ns, (uint64_t)pid) = clock_now_ns();
	snapshot_mappings(&recorder->snapshot, pid, time_ns,
			  map_at(&recorder->maps_hashes, (uint64_t)pid));
}

/* The collector is not running yet, so this empties the rings now and then. */
static void describe_task(struct recorder *recorder, const struct scope_task *task)
{
	struct engine *engine = &recorder->engine;
	const uint64_t state_ns = engine->tracker.context_switch ? recorder->start_ns : UNKNOWN;
	/* Mappings first: the process may be about to exit, and they matter most. */
	read_mappings(recorder, task->pid, 0);
	pid_list tids = {0};
	if (task->tid)
		ARRAY_PUSH(&tids, task->tid);
	else
		procfs_add_threads(task->pid, &tids);
	for (size_t index = 0; index < tids.count; index++) {
		if (index % THREADS_BETWEEN_DRAINS == 0)
			collector_drain(engine);
		snapshot_thread(&recorder->snapshot, task->pid, tids.items[index], 0, state_ns);
	}
	ARRAY_FREE(&tids);
}

static void describe_target(struct recorder *recorder)
{
	const struct target_scope *scope = &recorder->engine.scope;
	const struct usage *usage = &recorder->engine.usage;
	/* A command's exec tells all about it. On whole CPUs, each process is read at its first
	 * sample, since most never have one. */
	for (size_t index = 0; scope->kind != TARGET_COMMAND && index < usage->tasks.count;
	     index++) {
		/* A copy, since the list grows as children are born. */
		const struct followed_task followed = usage->tasks.items[index];
		if (followed.named || (followed.found && !followed.left_out && followed.last.birth))
			describe_task(recorder, &followed.task);
	}
	if (scope->kind == TARGET_CPUS) {
		struct record idle = record_of(RECORD_COMM, 0);
		idle.pid = idle.tid = 0;
		idle.comm = (struct comm_record){.name = "swapper"};
		queue_push(&recorder->own, LANE_UNBOUNDED, &idle);
	}
	snapshot_kernel(&recorder->snapshot);
	queue_publish(&recorder->own, recorder->start_ns);
	recorder->has_own = true;
}

/* The process that /proc has to be asked about before this record can be understood, or 0. */
static pid_t unknown_process(const struct recorder *recorder, const struct record *record)
{
	const pid_t pid = record->kind == RECORD_SAMPLE ? record->pid
			  : record->kind == RECORD_FORK ? record->task.parent_pid
							: 0;
	const uint64_t known_ns = map_get(&recorder->known_ns, (uint64_t)pid);
	/* The mappings that a lone thread's siblings make leave no record. */
	const bool doubtful =
		known_ns < recorder->doubt_ns || recorder->engine.scope.kind == TARGET_THREADS;
	const bool due = !known_ns || (doubtful && record->time_ns > known_ns + REREAD_NS);
	return due ? MAX(pid, 0) : 0;
}

static void follow(struct recorder *recorder, const struct record *record)
{
	const uint64_t pid = (uint64_t)record->pid;
	if (record->kind == RECORD_COMM && record->comm.exec) {
		*map_at(&recorder->known_ns, pid) = record->time_ns;
		map_remove(&recorder->maps_hashes, pid);
	} else if (record->kind == RECORD_FORK && record->pid != record->task.parent_pid) {
		const uint64_t parent_ns =
			map_get(&recorder->known_ns, (uint64_t)record->task.parent_pid);
		*map_at(&recorder->known_ns, pid) = parent_ns;
		map_remove(&recorder->maps_hashes, pid);
	} else if (record->kind == RECORD_MMAP) {
		map_remove(&recorder->maps_hashes, pid);
	} else if (record->kind == RECORD_EXIT && record->pid == record->tid) {
		/* A process that has this pid by now is only read from /proc once more. */
		pid_t *oldest = &recorder->exited[recorder->exit_count++ % EXITS_REMEMBERED];
		map_remove(&recorder->known_ns, (uint64_t)*oldest);
		map_remove(&recorder->maps_hashes, (uint64_t)*oldest);
		*oldest = record->pid;
	}
}

static void make_ready(struct recorder *recorder, const struct record *record)
{
	ARRAY_EACH(unsampled, &recorder->unsampled)
		unsampled_follow(unsampled, record, &recorder->ready);
	if (record->kind == RECORD_OTHER) {
		recorder->doubt_ns = record->time_ns;
		lifetimes_deinit(&recorder->lifetimes);
	} else if (!run_time_is_reading(record)) {
		ARRAY_PUSH(&recorder->ready, *record);
	}
	struct record read;
	if (recorder->counts_lifetimes && lifetimes_follow(&recorder->lifetimes, record, &read))
		ARRAY_PUSH(&recorder->ready, read);
}

static void snapshot_before(struct recorder *recorder, pid_t pid, const struct record *record)
{
	read_mappings(recorder, pid, record->time_ns);
	pid_list tids = {0};
	if (recorder->engine.scope.kind != TARGET_THREADS)
		procfs_add_threads(pid, &tids);
	ARRAY_EACH(tid, &tids)
		snapshot_thread(&recorder->snapshot, pid, *tid, record->time_ns, UNKNOWN);
	ARRAY_FREE(&tids);
	queue_publish(&recorder->own, record->time_ns);
	recorder->has_own = true;
}

static enum source_result next(struct source *source, struct record *record, struct error *error)
{
	struct recorder *recorder = (struct recorder *)source;
	for (;;) {
		if (recorder->has_own && queue_take(&recorder->own, record) == SOURCE_RECORD)
			return SOURCE_RECORD;
		recorder->has_own = false;
		if (recorder->next_ready < recorder->ready.count) {
			*record = recorder->ready.items[recorder->next_ready++];
			return SOURCE_RECORD;
		}
		recorder->next_ready = recorder->ready.count = 0;
		const enum source_result result = queue_take(&recorder->engine.queue, record);
		if (result == SOURCE_END)
			command_let_go(&recorder->engine.child);
		if (result == SOURCE_END && recorder->engine.failed) {
			*error = recorder->engine.failure;
			return SOURCE_FAILED;
		}
		if (result != SOURCE_RECORD)
			return result;
		/* A record can be stamped a moment before it is written. */
		record->time_ns = recorder->latest_ns = MAX(record->time_ns, recorder->latest_ns);
		const pid_t unknown = unknown_process(recorder, record);
		if (unknown)
			snapshot_before(recorder, unknown, record);
		follow(recorder, record);
		make_ready(recorder, record);
	}
}

static void stop(struct source *source)
{
	file_signal(((struct recorder *)source)->engine.stop_descriptor);
}

static double progress(const struct source *source)
{
	const struct recorder *recorder = (const struct recorder *)source;
	const uint64_t duration_ns = recorder->engine.options.duration_ns;
	return duration_ns
		       ? fmin((double)(clock_now_ns() - recorder->start_ns) / (double)duration_ns,
			      1)
		       : NAN;
}

static void note_stack_top(struct source *source, int32_t tid, struct stack_top top)
{
	stack_tops_note(&((struct recorder *)source)->engine.stack_tops, tid, top);
}

static void close_recorder(struct source *source)
{
	struct recorder *recorder = (struct recorder *)source;
	if (recorder->collecting) {
		stop(source);
		pthread_join(recorder->collector, NULL);
	}
	engine_deinit(&recorder->engine);
	queue_deinit(&recorder->own);
	lifetimes_deinit(&recorder->lifetimes);
	ARRAY_EACH(unsampled, &recorder->unsampled)
		unsampled_deinit(unsampled);
	ARRAY_FREE(&recorder->unsampled);
	ARRAY_FREE(&recorder->ready);
	map_deinit(&recorder->known_ns);
	map_deinit(&recorder->maps_hashes);
	free(recorder);
}

struct source *recorder_open_on(const struct kernel *kernel, const struct recorder_options *options,
				struct error *error)
{
	struct recorder *recorder = NEW(struct recorder);
	struct engine *engine = &recorder->engine;
	if (!queue_init(&recorder->own, 0, error)) {
		free(recorder);
		return NULL;
	}
	if (engine_init(engine, kernel, options, error)) {
		push_run(recorder);
		prepare_snapshots(recorder);
		prepare_unsampled(recorder);
		recorder->counts_lifetimes = engine->tracker.inherit && !engine->exit_rings.count;
		recorder->latest_ns = recorder->start_ns = engine->start_ns;
		describe_target(recorder);
		recorder->collecting = thread_start(&recorder->collector, "ptop-collect",
						    collector_run, engine, error);
	}
	if (!recorder->collecting) {
		close_recorder(&recorder->source);
		return NULL;
	}
	recorder->source =
		(struct source){.next = next,
				.stop = stop,
				.progress = progress,
				.note_stack_top = options->keep_stacks ? NULL : note_stack_top,
				.close = close_recorder,
				.descriptor = engine->queue.descriptor,
				.live = true};
	return &recorder->source;
}

struct source *recorder_open(const struct recorder_options *options, struct error *error)
{
	return recorder_open_on(&REAL_KERNEL, options, error);
}

const struct child *recorder_command(const struct source *source)
{
	const struct recorder *recorder = (const struct recorder *)source;
	return source->next == next && recorder->engine.child.pid ? &recorder->engine.child : NULL;
}

int recorder_command_status(struct source *source)
{
	return ((struct recorder *)source)->engine.command_status;
}
