/* The strip beside each row of a thread table, which shows its states over time. */
#include <float.h>
#include <math.h>

#include "core/query/time/thread_ids.h"

/* A state with less than this share of a cell is never the one that the cell shows. */
#define LEAST_SHOWN_SHARE 0.02F

static void fill_from_states(const struct profile *profile, const struct selection *selection,
			     struct thread_table *table, const struct map *strips)
{
	const size_t columns = table->strip_columns;
	for (uint32_t thread = 0; thread < profile->schedule.lives.count; thread++) {
		const uint64_t strip = map_get(strips, id_of_thread(profile, table->level, thread));
		if (!strip || !selection_has_thread(profile, selection, thread))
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

/* A process counts as blocked only while none of its threads is running or runnable. */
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

/* A thread may change state many times within one cell, and a cell shows one state. This dithers:
 * of the states in a cell, it picks the one that the earlier cells have shown too little of. */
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
