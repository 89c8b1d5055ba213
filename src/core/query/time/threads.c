#include "core/query/time/threads.h"

#include <inttypes.h>

#include "core/query/stacks/hottest.h"
#include "core/query/time/thread_ids.h"

void threads_count(const struct profile *profile, struct range range, uint32_t *threads,
		   uint32_t *processes)
{
	const struct tasks *tasks = &profile->tasks;
	const struct sample_context *contexts = profile->history.contexts.items;
	AUTO_FREE bool *sampled = memory_zeroed(tasks->threads.count, sizeof *sampled);
	AUTO_FREE bool *counted = memory_zeroed(tasks->processes.count, sizeof *counted);
	for (size_t index = 0; index < profile->history.contexts.count; index++)
		sampled[contexts[index].thread] = true;
	*threads = *processes = 0;
	for (uint32_t number = 0; number < tasks->threads.count; number++) {
		const struct thread *thread = &tasks->threads.items[number];
		const struct pool *pool = schedule_life(&profile->schedule, number)->pool;
		const struct track_point spent =
			schedule_between(&profile->schedule, number, range.from_ns, range.to_ns);
		const uint64_t count =
			pool ? pool_threads_between(pool, range.from_ns, range.to_ns)
			     : profile_counts_thread(profile, number, sampled[number], &spent);
		if (!count)
			continue;
		*threads += (uint32_t)count;
		if (pool && tasks->processes.items[thread->process].pooled)
			*processes +=
				(uint32_t)pool_processes_between(pool, range.from_ns, range.to_ns);
		else
			*processes += !counted[thread->process];
		counted[thread->process] = true;
	}
}

static struct thread_row new_row(const struct profile *profile, enum threads_level level,
				 uint32_t id)
{
	struct thread_row row = {.id = id,
				 .pid = -1,
				 .tid = -1,
				 .name = "",
				 .started_ns = UNKNOWN,
				 .exited_ns = UNKNOWN};
	if (level == LEVEL_THREADS) {
		const struct thread *thread = &profile->tasks.threads.items[id];
		row.pid = tasks_shown_pid(&profile->tasks, thread->process);
		row.tid = thread->pooled ? -1 : thread->tid;
		row.is_pool = thread->pooled;
		row.name = thread->name;
		schedule_lifetime(&profile->schedule, id, &row.started_ns, &row.exited_ns);
	} else if (level == LEVEL_PROCESSES) {
		row.pid = tasks_shown_pid(&profile->tasks, id);
		row.is_pool = profile->tasks.processes.items[id].pooled;
		row.name = profile->tasks.processes.items[id].name;
	}
	row.pooled = row.is_pool ? 0 : UNKNOWN;
	return row;
}

static struct thread_row *row_of(const struct profile *profile, struct thread_table *table,
				 struct map *row_of_id, uint32_t id)
{
	return MAP_ITEM(row_of_id, id, &table->rows, new_row(profile, table->level, id));
}

static void add_samples(struct queries *queries, const struct selection *selection,
			struct thread_table *table, struct map *row_of_id, bool *sampled)
{
	const struct profile *profile = queries->profile;
	const bool is_wait = event_role(selection_kind(profile, selection))->waits;
	CLEANUP(map_deinit) struct map periods = {0};
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		struct thread_row *row = row_of(profile, table, row_of_id,
						id_of_entry(profile, table->level, entry));
		const uint32_t function = hottest_function_of(profile, entry, is_wait);
		uint64_t *period = map_at(&periods, map_pair(row->id, function));
		sampled[history_context(&profile->history, entry)->thread] = true;
		weight_add(&table->all, weight_of(entry));
		weight_add(&row->weight, weight_of(entry));
		*period += entry->period;
		if (*period > row->hottest_period) {
			row->hottest_period = *period;
			row->hottest = profile->code.functions.items[function].name;
		}
	}
}

static void add_thread(const struct profile *profile, const struct thread_table *table,
		       uint32_t thread, const struct track_point *spent, struct thread_row *row)
{
	const struct life *life = schedule_life(&profile->schedule, thread);
	const enum life_state state = profile->target_exited ? LIFE_ENDED : life->state;
	if (!row->thread_count || row->state == LIFE_ENDED ||
	    (state && (!row->state || state < row->state)))
		row->state = state;
	const struct pool *pool = life->pool;
	const struct range range = table->range;
	row->thread_count +=
		pool ? (uint32_t)pool_threads_between(pool, range.from_ns, range.to_ns) : 1;
	if (pool && row->is_pool && table->level == LEVEL_THREADS)
		row->pooled = row->thread_count;
	else if (pool && row->is_pool)
		row->pooled += pool_processes_between(pool, range.from_ns, range.to_ns);
	const uint64_t end_ns =
		life->state == LIFE_ENDED && !pool ? life_state_since_ns(life) : UINT64_MAX;
	row->polled |= schedule_was_polled(&profile->schedule, MAX(range.from_ns, life->born_ns),
					   MIN(range.to_ns, end_ns));
	row->lacks_waits |= life->lacks_waits;
	row->lived_ns += spent->time_ns;
	row->switches += spent->values[TIME_SWITCHES];
	for (size_t index = 0; index < TIME_STATE_COUNT; index++)
		row->times_ns[index] += spent->values[index];
}

/* `is_clock` says that the row's weight is CPU time. */
static void finish_times(const struct thread_table *table, bool is_clock, struct thread_row *row)
{
	uint64_t *times_ns = row->times_ns;
	row->off_cpu_ns = times_ns[TIME_PREEMPTED] + times_ns[TIME_BLOCKED];
	if (!row->off_cpu_ns && (!times_ns[TIME_RUNNING] || row->lacks_waits)) {
		if (!times_ns[TIME_RUNNING])
			times_ns[TIME_RUNNING] = is_clock ? row->weight.period : UNKNOWN;
		times_ns[TIME_PREEMPTED] = times_ns[TIME_BLOCKED] = UNKNOWN;
		row->off_cpu_ns = row->switches = UNKNOWN;
		if (table->level == LEVEL_CPUS)
			row->lived_ns = table->range.to_ns - table->range.from_ns;
	}
	for (size_t state = 0; state < TIME_STATE_COUNT; state++)
		row->percents[state] = known_share(times_ns[state], row->lived_ns);
}

static int compare_rows(const void *first_row, const void *second_row)
{
	const struct thread_row *first = first_row;
	const struct thread_row *second = second_row;
	/* Adding 1 wraps UNKNOWN to 0, so that it sorts last. */
	return COMPARE(second->weight.period, first->weight.period) ?: COMPARE(second->times_ns[TIME_RUNNING] + 1, first->times_ns[TIME_RUNNING] + 1) ?: COMPARE(first->id, second->id);
}

void threads_query(struct queries *queries, const struct selection *selection,
		   enum threads_level level, struct thread_table *table)
{
	const struct profile *profile = queries->profile;
	const size_t count = profile->tasks.threads.count;
	CLEANUP(map_deinit) struct map row_of_id = {0};
	AUTO_FREE bool *sampled = memory_zeroed(count, sizeof *sampled);
	const bool has_switches = profile->run.has_switches || profile->schedule.has_switches;
	*table = (struct thread_table){.level = level,
				       .range = range_of(profile, selection),
				       .has_states = has_switches && level != LEVEL_CPUS};
	add_samples(queries, selection, table, &row_of_id, sampled);
	for (uint32_t thread = 0; level != LEVEL_CPUS && thread < count; thread++) {
		if (!selection_has_thread(profile, selection, thread))
			continue;
		const struct track_point spent = schedule_between(
			&profile->schedule, thread, table->range.from_ns, table->range.to_ns);
		/* The last samples of a thread that exits can come after it has lost its id. */
		if ((sampled[thread] && profile->tasks.threads.items[thread].tid >= 0) ||
		    profile_counts_thread(profile, thread, false, &spent))
			add_thread(profile, table, thread, &spent,
				   row_of(profile, table, &row_of_id,
					  id_of_thread(profile, level, thread)));
	}
	const bool is_clock = event_role(selection_kind(profile, selection))->cpu_time;
	ARRAY_EACH(row, &table->rows) {
		finish_times(table, is_clock, row);
		table->polled |= row->polled;
	}
	ARRAY_SORT(&table->rows, compare_rows);
}

void thread_table_deinit(struct thread_table *table)
{
	ARRAY_FREE(&table->rows);
	ARRAY_FREE(&table->cells);
}

struct selection threads_focus(const struct selection *selection, enum threads_level level,
			       uint32_t id)
{
	struct selection focus = *selection;
	if (level == LEVEL_THREADS)
		focus.thread = id;
	else if (level == LEVEL_PROCESSES)
		focus.process = id;
	else
		focus.cpu = (int32_t)id;
	return focus;
}

struct label thread_row_id(const struct thread_row *row, enum threads_level level)
{
	if (level == LEVEL_CPUS)
		return (struct label){""};
	return row->is_pool ? label_of("×%" PRIu64, row->pooled)
			    : label_of("%d", level == LEVEL_THREADS ? row->tid : row->pid);
}
