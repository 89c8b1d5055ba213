#include "core/query/time/threads.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "core/model/budget/pool.h"
#include "core/query/stacks/hottest.h"

/* A cell is never drawn as a state that it holds less of. */
#define LEAST_SHOWN_SHARE 0.02F

static bool has_states(const struct profile *profile)
{
	return profile->run.has_switches || profile->schedule.has_switches;
}

/* NULL unless the thread is a pool. */
static const struct pool *pool_of(const struct profile *profile, uint32_t thread)
{
	return thread < profile->schedule.lives.count ? profile->schedule.lives.items[thread].pool
						      : NULL;
}

/* The last samples of a thread that exits can come after it has lost its id. */
static bool is_reaped(const struct profile *profile, uint32_t thread)
{
	return profile->tasks.threads.items[thread].tid < 0;
}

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
		const struct pool *pool = pool_of(profile, number);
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

static uint32_t id_of_thread(const struct profile *profile, enum threads_level level,
			     uint32_t thread)
{
	return level == LEVEL_THREADS ? thread : profile->tasks.threads.items[thread].process;
}

static uint32_t id_of_entry(const struct profile *profile, enum threads_level level,
			    const struct entry *entry)
{
	const struct sample_context *context = history_context(&profile->history, entry);
	return level == LEVEL_CPUS ? (uint32_t)context->cpu
				   : id_of_thread(profile, level, context->thread);
}

static bool is_in_focus(const struct profile *profile, const struct selection *selection,
			uint32_t thread)
{
	return (selection->thread == NO_ID || selection->thread == thread) &&
	       (selection->process == NO_ID ||
		selection->process == profile->tasks.threads.items[thread].process);
}

/* `places` holds each id's row, counted from 1. */
static struct thread_row *row_of(const struct profile *profile, struct thread_table *table,
				 struct map *places, uint32_t id)
{
	uint64_t *place = map_at(places, id);
	if (*place)
		return &table->rows.items[*place - 1];
	struct thread_row row = {.id = id,
				 .pid = -1,
				 .tid = -1,
				 .name = "",
				 .started_ns = UNKNOWN,
				 .exited_ns = UNKNOWN};
	if (table->level == LEVEL_THREADS) {
		const struct thread *thread = &profile->tasks.threads.items[id];
		row.pid = tasks_shown_pid(&profile->tasks, thread->process);
		row.tid = thread->pooled ? -1 : thread->tid;
		row.is_pool = thread->pooled;
		row.name = thread->name;
		schedule_lifetime(&profile->schedule, id, &row.started_ns, &row.exited_ns);
	} else if (table->level == LEVEL_PROCESSES) {
		row.pid = tasks_shown_pid(&profile->tasks, id);
		row.is_pool = profile->tasks.processes.items[id].pooled;
		row.name = profile->tasks.processes.items[id].name;
	}
	ARRAY_PUSH(&table->rows, row);
	*place = table->rows.count;
	return ARRAY_LAST(&table->rows);
}

static void add_samples(struct queries *queries, const struct selection *selection,
			struct thread_table *table, struct map *places, bool *sampled)
{
	const struct profile *profile = queries->profile;
	const bool is_wait = event_role(selection_kind(profile, selection))->waits;
	CLEANUP(map_deinit) struct map periods = {0};
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		struct thread_row *row =
			row_of(profile, table, places, id_of_entry(profile, table->level, entry));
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
	const struct schedule *schedule = &profile->schedule;
	enum life_state state =
		thread < schedule->lives.count ? schedule->lives.items[thread].state : LIFE_UNKNOWN;
	if (profile->target_exited)
		state = LIFE_ENDED;
	if (!row->thread_count || row->state == LIFE_ENDED ||
	    (state && (!row->state || state < row->state)))
		row->state = state;
	const struct pool *pool = pool_of(profile, thread);
	const struct range range = table->range;
	row->thread_count +=
		pool ? (uint32_t)pool_threads_between(pool, range.from_ns, range.to_ns) : 1;
	if (pool && row->is_pool)
		row->pooled = table->level == LEVEL_THREADS
				      ? row->thread_count
				      : row->pooled + (uint32_t)pool_processes_between(
							      pool, range.from_ns, range.to_ns);
	row->lived_ns += spent->time_ns;
	row->switches += spent->values[TIME_SWITCHES];
	for (size_t index = 0; index < TIME_STATE_COUNT; index++)
		row->times_ns[index] += spent->values[index];
}

static void mark_unknown_times(const struct profile *profile, const struct selection *selection,
			       struct thread_table *table)
{
	const bool is_clock = event_role(selection_kind(profile, selection))->cpu_time;
	ARRAY_EACH(row, &table->rows) {
		uint64_t *times_ns = row->times_ns;
		if (times_ns[TIME_RUNNING] || times_ns[TIME_PREEMPTED] || times_ns[TIME_BLOCKED])
			continue;
		times_ns[TIME_RUNNING] = is_clock ? row->weight.period : UNKNOWN;
		times_ns[TIME_PREEMPTED] = times_ns[TIME_BLOCKED] = row->switches = UNKNOWN;
		if (table->level == LEVEL_CPUS)
			row->lived_ns = table->range.to_ns - table->range.from_ns;
	}
}

static int compare_rows(const void *first_row, const void *second_row)
{
	const struct thread_row *first = first_row;
	const struct thread_row *second = second_row;
	/* UNKNOWN wraps to the bottom. */
	const uint64_t first_ns = first->times_ns[TIME_RUNNING] + 1;
	const uint64_t second_ns = second->times_ns[TIME_RUNNING] + 1;
	if (first->weight.period != second->weight.period)
		return COMPARE(second->weight.period, first->weight.period);
	return first_ns != second_ns ? COMPARE(second_ns, first_ns)
				     : COMPARE(first->id, second->id);
}

void threads_query(struct queries *queries, const struct selection *selection,
		   enum threads_level level, struct thread_table *table)
{
	const struct profile *profile = queries->profile;
	const size_t count = profile->tasks.threads.count;
	CLEANUP(map_deinit) struct map places = {0};
	AUTO_FREE bool *sampled = memory_zeroed(count, sizeof *sampled);
	*table = (struct thread_table){.level = level,
				       .range = range_of(profile, selection),
				       .has_states = has_states(profile) && level != LEVEL_CPUS};
	add_samples(queries, selection, table, &places, sampled);
	for (uint32_t thread = 0; level != LEVEL_CPUS && thread < count; thread++) {
		if (!is_in_focus(profile, selection, thread) || is_reaped(profile, thread))
			continue;
		const struct track_point spent = schedule_between(
			&profile->schedule, thread, table->range.from_ns, table->range.to_ns);
		if (sampled[thread] || profile_counts_thread(profile, thread, false, &spent))
			add_thread(profile, table, thread, &spent,
				   row_of(profile, table, &places,
					  id_of_thread(profile, level, thread)));
	}
	mark_unknown_times(profile, selection, table);
	ARRAY_SORT(&table->rows, compare_rows);
}

void thread_table_deinit(struct thread_table *table)
{
	ARRAY_FREE(&table->rows);
	ARRAY_FREE(&table->cells);
}

static void fill_from_states(const struct profile *profile, const struct selection *selection,
			     struct thread_table *table, const struct map *strips)
{
	const size_t columns = table->strip_columns;
	for (uint32_t thread = 0; thread < profile->schedule.lives.count; thread++) {
		const uint64_t strip = map_get(strips, id_of_thread(profile, table->level, thread));
		if (!strip || !is_in_focus(profile, selection, thread))
			continue;
		for (size_t column = 0; column < columns; column++) {
			struct strip_cell *cell =
				&table->cells.items[(strip - 1) * columns + column];
			const struct range step = range_step(table->range, column, columns);
			const struct track_point spent = schedule_between(
				&profile->schedule, thread, step.from_ns, step.to_ns);
			for (size_t state = 0; spent.time_ns && state < TIME_STATE_COUNT; state++)
				cell->threads[state] += (float)spent.values[state] /
							(float)(step.to_ns - step.from_ns);
		}
	}
}

static void fill_from_samples(struct queries *queries, const struct selection *selection,
			      struct thread_table *table, const struct map *strips)
{
	const size_t columns = table->strip_columns;
	const struct range range = table->range;
	float heaviest = 1;
	struct scan scan = scan_start(queries, selection);
	for (const struct entry *entry; (entry = scan_next(&scan));) {
		const uint64_t strip =
			map_get(strips, id_of_entry(queries->profile, table->level, entry));
		if (!strip)
			continue;
		const size_t column =
			MIN(columns - 1, units_scale(columns, entry->time_ns - range.from_ns,
						     range.to_ns - range.from_ns));
		float *weight =
			&table->cells.items[(strip - 1) * columns + column].threads[TIME_RUNNING];
		*weight += (float)entry->period;
		heaviest = fmaxf(heaviest, *weight);
	}
	const float full = event_role(selection_kind(queries->profile, selection))->cpu_time
				   ? (float)(range.to_ns - range.from_ns) / (float)columns
				   : heaviest;
	ARRAY_EACH(cell, &table->cells)
		cell->threads[TIME_RUNNING] /= full;
}

/* A process is blocked only for as long as its threads leave it nothing to do. */
static void shares_of(const struct strip_cell *cell, float shares[TIME_STATE_COUNT])
{
	const float *threads = cell->threads;
	const float active = threads[TIME_RUNNING] + threads[TIME_PREEMPTED];
	const float blocked = fminf(threads[TIME_BLOCKED], fmaxf(1 - active, 0));
	const float all = fmaxf(active + blocked, FLT_MIN);
	shares[TIME_RUNNING] = threads[TIME_RUNNING] / all;
	shares[TIME_PREEMPTED] = threads[TIME_PREEMPTED] / all;
	shares[TIME_BLOCKED] = blocked / all;
}

/* A thread may change state far more often than a strip has cells. Each cell shows the state, of
 * those that it holds, which the cells before it have shown too little of. */
static void choose_shown_states(struct strip_cell *cells, size_t count)
{
	float owed[TIME_STATE_COUNT] = {0};
	for (struct strip_cell *cell = cells; cell < cells + count; cell++) {
		float shares[TIME_STATE_COUNT];
		shares_of(cell, shares);
		cell->shown = TIME_STATE_COUNT;
		for (uint32_t state = 0; state < TIME_STATE_COUNT; state++) {
			const bool held = shares[state] >= LEAST_SHOWN_SHARE;
			owed[state] += held ? shares[state] : 0;
			if (held &&
			    (cell->shown == TIME_STATE_COUNT || owed[state] > owed[cell->shown]))
				cell->shown = state;
		}
		if (cell->shown < TIME_STATE_COUNT)
			owed[cell->shown] -= 1;
	}
}

void threads_add_strips(struct queries *queries, const struct selection *selection,
			struct thread_table *table, size_t first, size_t count, size_t columns)
{
	if (first >= table->rows.count || !columns || table->range.from_ns == table->range.to_ns)
		return;
	count = MIN(count, table->rows.count - first);
	CLEANUP(map_deinit) struct map strips = {0};
	for (size_t index = 0; index < count; index++)
		*map_at(&strips, table->rows.items[first + index].id) = index + 1;
	table->first_strip = first;
	table->strip_columns = columns;
	table->cells.count = 0;
	ARRAY_EXTEND(&table->cells, count * columns);
	if (table->has_states)
		fill_from_states(queries->profile, selection, table, &strips);
	else
		fill_from_samples(queries, selection, table, &strips);
	for (size_t index = 0; index < count; index++)
		choose_shown_states(&table->cells.items[index * columns], columns);
}

const struct strip_cell *threads_strip(const struct thread_table *table, size_t row)
{
	const size_t start = (row - table->first_strip) * table->strip_columns;
	return row >= table->first_strip && start < table->cells.count ? &table->cells.items[start]
								       : NULL;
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

double thread_row_share(const struct thread_row *row, size_t state)
{
	return row->times_ns[state] == UNKNOWN ? (double)NAN
					       : units_share(row->times_ns[state], row->lived_ns);
}

struct label thread_row_id(const struct thread_row *row, enum threads_level level)
{
	struct label id = {""};
	if (row->is_pool)
		snprintf(id.text, sizeof id.text, "×%u", row->pooled);
	else if (level != LEVEL_CPUS)
		snprintf(id.text, sizeof id.text, "%d",
			 level == LEVEL_THREADS ? row->tid : row->pid);
	return id;
}
