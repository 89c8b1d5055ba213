/* The kernel's READ records, for --stat: the CPU time of each thread that is born and exits.
 *
 * An exiting thread writes them from whichever CPU it is on, and a ring takes only one writer at a
 * time, so they would corrupt the CPUs' rings. Each counter gets a small ring of its own, where
 * the counter's lock keeps its heirs in line. A target with many threads goes without. */
#include <unistd.h>

#include "pmu/engine.h"

enum {
	MOST_THREADS = 8,
	MOST_RINGS = 256,
	RING_PAGES = 4,
	/* The low bits of an entry of exit_sums count its parts, and the rest sums them. */
	PART_BITS = 9,
	/* More than this are waiting for a part that was lost. */
	MOST_WAITING = 4096,
	FEWEST_BRIEF_THREADS = 100,
};

void exits_add_columns(struct engine *engine, size_t thread_count)
{
	if (!engine->options.exit_counts)
		return;
	if (!engine->tracker.inherit || thread_count > MOST_THREADS ||
	    thread_count * engine->channels.count > MOST_RINGS) {
		queue_notice(&engine->queue, "--stat is off: it needs -p or a command, and few "
					     "threads at the start.");
		return;
	}
	struct column column = {
		.attr = kernel_idle_event(), .role = COLUMN_EXIT_COUNT, .leader = -1, .output = -1};
	/* The scheduler swaps the events of a thread and an heir if they have the same, and then
	 * mixes up the counts of the two. An event that is not inherited prevents that,
	 * at the price of stopping and starting every event at each switch. */
	column.cpu = -1;
	column.attr.sample_type = PLAN_IDENTITY;
	column.attr.sample_id_all = 1;
	attachment_add_column(&engine->tracking, column);

	column.attr.config = PERF_COUNT_SW_TASK_CLOCK;
	column.attr.inherit = column.attr.inherit_stat = 1;
	/* An inherited event can have a ring only if it is tied to a CPU. */
	ARRAY_EACH(channel, &engine->channels) {
		column.cpu = channel->ring.cpu;
		attachment_add_column(&engine->tracking, column);
	}
}

void exits_open_rings(struct engine *engine)
{
	const struct attachment *tracking = &engine->tracking;
	const uint64_t size = RING_PAGES * (uint64_t)sysconf(_SC_PAGESIZE);
	for (size_t row = 0; row < MIN(tracking->rows.count, MOST_THREADS); row++)
		for (size_t index = 0; index < tracking->columns.count; index++) {
			const struct column *column = &tracking->columns.items[index];
			const int descriptor = attachment_cell(tracking, row, index)->descriptor;
			struct ring ring;
			if (!column->attr.inherit_stat || descriptor < 0 ||
			    !ring_open(&ring, engine->kernel, getpid(), column->cpu, size,
				       size / 4))
				continue;
			engine->kernel->control(descriptor, PERF_EVENT_IOC_SET_OUTPUT,
						(uintptr_t)ring.descriptor);
			ARRAY_PUSH(&engine->exit_rings, ring);
		}
}

void exits_take(struct engine *engine, struct record *read)
{
	if (engine->exit_sums.count > MOST_WAITING)
		map_deinit(&engine->exit_sums);
	uint64_t *sum = map_at(&engine->exit_sums, (uint64_t)read->tid);
	*sum += (read->read.value << PART_BITS) + 1;
	if ((*sum & ((1U << PART_BITS) - 1)) < engine->channels.count)
		return;
	read->read.name = "task-clock";
	read->read.value = *sum >> PART_BITS;
	map_remove(&engine->exit_sums, (uint64_t)read->tid);
	queue_push(&engine->queue, LANE_SWITCHES, read);
}

/* Each new thread's timer starts afresh, so on average its last half period goes unsampled. */
void exits_check_brevity(struct engine *engine)
{
	const struct event *event = engine->events.items;
	if (engine->told_brevity || !engine->tracker.inherit || !event_is_clock(event) ||
	    engine->run_time.events.count || engine->exit_count < FEWEST_BRIEF_THREADS)
		return;
	const uint64_t period_ns =
		event->attr.freq ? NS_PER_S / event->attr.sample_freq : event->attr.sample_period;
	engine->told_brevity = engine->exit_count * period_ns / 2 > engine->cpu_ns / 4;
	if (engine->told_brevity)
		queue_notice(
			&engine->queue,
			"Many threads or children exit within a sampling period or two (%s), so "
			"their time counts for too little. Raise the rate with -F.",
			units_duration(period_ns).text);
}
