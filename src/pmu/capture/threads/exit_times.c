#include "pmu/capture/threads/exit_times.h"

#include <unistd.h>

#include "pmu/events/event_set.h"

enum {
	MOST_THREADS = 8,
	MOST_RINGS = 256,
	RING_PAGES = 4,
	/* The low bits of a partial sum count its records, and the others add up their values. */
	COUNT_BITS = 9,
	/* If there are more partial sums than this, they wait for records that were lost. */
	MOST_WAITING = 4096,
};

bool exit_times_add_columns(struct event_table *tracking, size_t thread_count)
{
	if (thread_count > MOST_THREADS || thread_count * tracking->rings->cpus.count > MOST_RINGS)
		return false;
	/* When the scheduler swaps two threads' events (see swap_guards.h), it mixes up their
	 * counts. This first event, which is not inherited, prevents the swap. */
	struct event_column column = {kernel_idle_event(), PURPOSE_EXIT_TIMES, .cpu = -1,
				      .leader = -1, .output = -1};
	column.attr.sample_type = SAMPLE_ID_FIELDS;
	column.attr.sample_id_all = 1;
	event_table_add_column(tracking, column);

	column.attr.config = PERF_COUNT_SW_TASK_CLOCK;
	column.attr.inherit = column.attr.inherit_stat = 1;
	/* An inherited event can have a ring only if it is tied to a CPU. */
	ARRAY_EACH(ring, &tracking->rings->cpus) {
		column.cpu = ring->cpu;
		event_table_add_column(tracking, column);
	}
	return true;
}

void exit_times_open(struct exit_times *exits, const struct event_table *tracking)
{
	const uint64_t size = RING_PAGES * (uint64_t)getpagesize();
	for (size_t row = 0; row < MIN(tracking->rows.count, MOST_THREADS); row++)
		ARRAY_EACH(column, &tracking->columns) {
			if (!column->attr.inherit_stat)
				continue;
			const int descriptor = event_table_cell(tracking, row, column)->descriptor;
			struct ring ring;
			if (descriptor < 0 || !ring_open(&ring, tracking->kernel, getpid(),
							 column->cpu, size, size / 4)) {
				exit_times_close(exits);
				return;
			}
			ring_add_writer(&ring, descriptor);
			ARRAY_PUSH(&exits->rings, ring);
		}
}

void exit_times_close(struct exit_times *exits)
{
	ARRAY_EACH(ring, &exits->rings)
		ring_close(ring);
	ARRAY_FREE(&exits->rings);
	map_deinit(&exits->partial_sums);
}

bool exit_times_add(struct exit_times *exits, struct record *read, size_t cpu_count)
{
	if (exits->partial_sums.count > MOST_WAITING)
		map_deinit(&exits->partial_sums);
	uint64_t *sum = map_at(&exits->partial_sums, (uint64_t)read->tid);
	*sum += (read->read.value << COUNT_BITS) + 1;
	if ((*sum & ((1U << COUNT_BITS) - 1)) < cpu_count)
		return false;
	read->read.name = "task-clock";
	read->read.value = *sum >> COUNT_BITS;
	map_remove(&exits->partial_sums, (uint64_t)read->tid);
	return true;
}
