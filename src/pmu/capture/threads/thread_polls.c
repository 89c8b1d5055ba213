#include "pmu/capture/threads/thread_polls.h"

#include <math.h>

/* A thread that slept up to the last poll may have woken to work before it exited. */
static const double LEAST_PACE = 0.001;

static struct polled_thread *thread_of(struct thread_polls *polls, pid_t pid, pid_t tid)
{
	return MAP_ITEM(&polls->place_of_tid, (uint64_t)tid, &polls->threads,
			((struct polled_thread){.pid = pid, .tid = tid}));
}

static void queue_record(const struct thread_polls *polls, struct polled_thread *thread,
			 uint64_t time_ns, struct thread_times_record times)
{
	struct record record = record_of(RECORD_THREAD_TIMES, time_ns);
	record.pid = thread->pid;
	record.tid = thread->tid;
	times.last = polls->end_ns && time_ns >= polls->end_ns;
	times.runnable = times.last && thread->runnable;
	record.thread_times = thread->previous = times;
	thread->reported_ns = time_ns;
	queue_push(polls->intake->queue, LANE_UNBOUNDED, &record);
}

/* Queues the first record of each thread that has none yet. */
static void announce(struct thread_polls *polls)
{
	ARRAY_EACH(thread, &polls->threads)
		if (thread->from_ns && !thread->reported_ns)
			queue_record(polls, thread, thread->from_ns,
				     (struct thread_times_record){0});
}

static char state_of(pid_t tid)
{
	struct task_status status;
	if (!procfs_status(tid, tid, &status))
		return 'Z';
	return status.state;
}

bool thread_polls_begin(struct thread_polls *polls, uint64_t cpu_ns)
{
	AUTO_FREE pid_list tids = {0};
	usage_list_threads(polls->intake->usage, &tids);
	ARRAY_EACH(tid, &tids)
		if (state_of(*tid) != 'Z')
			thread_of(polls, procfs_process_of(*tid), *tid);
	bool complete = polls->threads.count && thread_polls_read(polls);
	ARRAY_EACH(thread, &polls->threads) {
		/* A kernel that has the file and keeps no such totals writes zeroes. */
		complete &= thread->pid && thread->read.switches;
		thread->from_ns = thread->read_ns;
		thread->reported = thread->read;
	}
	polls->cpu_ns = cpu_ns;
	if (complete)
		announce(polls);
	else
		thread_polls_clear(polls);
	return complete;
}

void thread_polls_note_task(struct thread_polls *polls, const struct record *record)
{
	const bool born = record->kind == RECORD_FORK;
	if (born && polls->end_ns && record->time_ns >= polls->end_ns)
		return;
	struct polled_thread *thread = thread_of(polls, record->pid, record->tid);
	/* A thread's records must sort between those of its birth and its exit. */
	if (!born)
		thread->exited_ns = record->time_ns - 1;
	else if (!thread->from_ns)
		thread->from_ns = record->time_ns + 1;
}

bool thread_polls_cover(const struct thread_polls *polls, const struct record *record)
{
	const uint64_t place = map_get(&polls->place_of_tid, (uint64_t)record->tid);
	const struct polled_thread *thread = place ? &polls->threads.items[place - 1] : NULL;
	return thread && thread->from_ns && record->time_ns >= thread->from_ns &&
	       (!polls->end_ns || thread->read_ns < polls->end_ns ||
		record->time_ns <= thread->read_ns);
}

bool thread_polls_read(struct thread_polls *polls)
{
	bool complete = true;
	ARRAY_EACH(thread, &polls->threads) {
		thread->runnable = polls->end_ns && state_of(thread->tid) == 'R';
		const bool found = procfs_thread_times(thread->tid, &thread->read);
		thread->read_ns = found ? clock_now_ns() : 0;
		complete &= found;
	}
	return complete;
}

/* The time since its last record that a report covers. */
static uint64_t span_of(const struct polled_thread *thread)
{
	const uint64_t to_ns = MIN(thread->read_ns ?: UINT64_MAX, thread->exited_ns ?: UINT64_MAX);
	return thread->reported_ns && to_ns != UINT64_MAX ? to_ns - MIN(to_ns, thread->reported_ns)
							  : 0;
}

static uint64_t take_growth(uint64_t *reported, uint64_t total, uint64_t most)
{
	const uint64_t growth = MIN(total - MIN(total, *reported), most);
	*reported += growth;
	return growth;
}

/* The kernel adds running time at a tick, and a wait when it ends. What does not fit in this span
 * is left for the next. */
static struct thread_times_record measure(struct polled_thread *thread)
{
	struct thread_times *reported = &thread->reported;
	struct thread_times_record times = {.span_ns = span_of(thread)};
	times.running_ns =
		take_growth(&reported->running_ns, thread->read.running_ns, times.span_ns);
	times.waiting_ns = take_growth(&reported->waiting_ns, thread->read.waiting_ns,
				       times.span_ns - times.running_ns);
	times.switches = take_growth(&reported->switches, thread->read.switches, UINT64_MAX);
	return times;
}

static double expected_running_ns(const struct polled_thread *thread)
{
	const struct thread_times_record *previous = &thread->previous;
	const double pace =
		previous->span_ns ? (double)previous->running_ns / (double)previous->span_ns : 1;
	return fmax(pace, LEAST_PACE) * (double)span_of(thread);
}

/* For a thread that has gone. It is taken to have waited and switched as in the poll before. */
static struct thread_times_record estimate(const struct polled_thread *thread, double running_ns)
{
	const struct thread_times_record *previous = &thread->previous;
	struct thread_times_record times = {span_of(thread), .waiting_ns = UNKNOWN,
					    .switches = UNKNOWN};
	times.running_ns = (uint64_t)fmin(running_ns, (double)times.span_ns);
	if (!previous->span_ns)
		return times;
	const double scale = fmin((double)times.span_ns / (double)previous->span_ns,
				  (double)times.running_ns / (double)MAX(previous->running_ns, 1));
	times.waiting_ns = (uint64_t)((double)previous->waiting_ns * scale);
	times.switches = (uint64_t)((double)previous->switches * scale);
	return times;
}

/* Returns its switches, as far as they are known. */
static uint64_t report_thread(struct thread_polls *polls, struct polled_thread *thread,
			      struct thread_times_record times)
{
	queue_record(polls, thread, thread->reported_ns + times.span_ns, times);
	polls->scheduler_total_ns += times.running_ns;
	return times.switches == UNKNOWN ? 0 : times.switches;
}

uint64_t thread_polls_report(struct thread_polls *polls, uint64_t cpu_ns)
{
	uint64_t switches = 0;
	const uint64_t clock_ns = take_growth(&polls->cpu_ns, cpu_ns, UINT64_MAX);
	const uint64_t all_ns =
		polls->scheduler_total_ns +
		(polls->clock_total_ns
			 ? units_scale(clock_ns, polls->scheduler_total_ns, polls->clock_total_ns)
			 : clock_ns);
	double expected_ns = 0;
	announce(polls);
	ARRAY_EACH(thread, &polls->threads)
		if (!thread->read_ns)
			expected_ns += expected_running_ns(thread);
		else if (span_of(thread))
			switches += report_thread(polls, thread, measure(thread));
	const double rest_ns = (double)(all_ns - MIN(all_ns, polls->scheduler_total_ns));
	ARRAY_EACH(thread, &polls->threads)
		if (!thread->read_ns && span_of(thread)) {
			const double share = expected_running_ns(thread) / expected_ns;
			switches += report_thread(polls, thread, estimate(thread, share * rest_ns));
		}
	polls->clock_total_ns += clock_ns;
	return switches;
}

void thread_polls_clear(struct thread_polls *polls)
{
	ARRAY_FREE(&polls->threads);
	map_deinit(&polls->place_of_tid);
	*polls = (struct thread_polls){.intake = polls->intake};
}
