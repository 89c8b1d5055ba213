#include "pmu/capture/lifetimes.h"

bool lifetimes_follow(struct lifetimes *lifetimes, const struct record *record, struct record *read)
{
	const uint64_t tid = (uint64_t)record->tid;
	if (record->kind == RECORD_FORK)
		*map_at(&lifetimes->total_ns, tid) = 1;
	if ((record->kind != RECORD_SWITCH && record->kind != RECORD_EXIT) ||
	    !map_get(&lifetimes->total_ns, tid))
		return false;
	const bool arrives = record->kind == RECORD_SWITCH && !record->context_switch.out;
	uint64_t *since_ns = map_at(&lifetimes->running_since_ns, tid);
	if (*since_ns && !arrives)
		*map_at(&lifetimes->total_ns, tid) += record_kept_time(record) - *since_ns;
	*since_ns = arrives ? record_kept_time(record) : 0;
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
