#include "pmu/capture/lifetimes.h"

bool lifetimes_follow(struct lifetimes *lifetimes, const struct record *record, struct record *read)
{
	const uint64_t tid = (uint64_t)record->tid;
	if (record->kind == RECORD_FORK)
		*map_at(&lifetimes->total_ns, tid) = 1;
	const bool is_poll = record->kind == RECORD_THREAD_TIMES;
	if ((record->kind != RECORD_SWITCH && record->kind != RECORD_EXIT && !is_poll) ||
	    !map_get(&lifetimes->total_ns, tid))
		return false;
	const bool arrives = record->kind == RECORD_SWITCH && !record->context_switch.out;
	uint64_t *since_ns = map_at(&lifetimes->running_since_ns, tid);
	/* A switch's time is rounded down, so it can lie before that of a poll. */
	if (*since_ns && !arrives && record_kept_time(record) > *since_ns)
		*map_at(&lifetimes->total_ns, tid) += record_kept_time(record) - *since_ns;
	if (is_poll)
		*map_at(&lifetimes->total_ns, tid) += record->thread_times.running_ns;
	/* A runnable thread is taken to be running, unless its next switch is an arrival. */
	const bool runs = arrives || (is_poll && record->thread_times.runnable);
	*since_ns = runs ? record_kept_time(record) : 0;
	if (record->kind != RECORD_EXIT)
		return false;
	*read = record_of(RECORD_READ, record->time_ns);
	read->pid = record->pid;
	read->tid = record->tid;
	read->read = (struct read_record){.name = "task-clock",
					  .value = map_get(&lifetimes->total_ns, tid) - 1,
					  .enabled_ns = UNKNOWN,
					  .running_ns = UNKNOWN};
	map_remove(&lifetimes->total_ns, tid);
	map_remove(&lifetimes->running_since_ns, tid);
	return read->read.value > 0;
}

void lifetimes_deinit(struct lifetimes *lifetimes)
{
	map_deinit(&lifetimes->total_ns);
	map_deinit(&lifetimes->running_since_ns);
}
