#include "pmu/capture/threads/switch_records.h"

#include "pmu/capture/tables/columns.h"

/* A switch's two records cost about a microsecond, which is 4 % of this much CPU time. */
static const uint64_t EXPENSIVE_RUN_NS = 25 * NS_PER_US;
/* They must also come this often, or they are of no weight on any CPU. */
static const uint64_t EXPENSIVE_INTERVAL_NS = 100 * NS_PER_US;
/* How long the threads must have stayed the same. It doubles with each pause. */
static const uint64_t FIRST_CALM_NS = 250 * NS_PER_MS;
/* The first poll comes early, so that a thread that exits soon has a pace to go by. */
static const uint64_t FOLLOW_UP_NS = 10 * NS_PER_MS;

enum {
	FEWEST_SWITCHES = 1000,
	/* A pause lasts until switches are this many times rarer than it took to begin it. */
	HYSTERESIS = 2,
	MOST_DOUBLINGS = 8,
};

void switch_records_init(struct switch_records *records, struct event_table *tracking,
			 struct intake *intake)
{
	*records = (struct switch_records){tracking, intake, .reviewed.time_ns = clock_now_ns(),
					   .polls.intake = intake};
}

void switch_records_deinit(struct switch_records *records)
{
	ARRAY_FREE(&records->last_switches);
	thread_polls_clear(&records->polls);
}

bool switch_records_take(struct switch_records *records, int cpu, const struct record *record,
			 uint64_t stream_id)
{
	if (records->paused && thread_polls_cover(&records->polls, record))
		return false;
	/* A handover is a switch at which the kernel swaps two threads' events. It shows as one
	 * event writing both the switch out of one thread and the switch into the next. */
	ARRAY_EXTEND(&records->last_switches, (size_t)cpu + 1);
	struct last_switch *last = &records->last_switches.items[cpu];
	records->intake->counts.operations[OPERATION_HANDOVER] += !record->context_switch.out &&
								  stream_id == last->stream_id &&
								  record->tid != last->tid;
	*last = (struct last_switch){stream_id, record->tid};
	return true;
}

void switch_records_note_task(struct switch_records *records, const struct record *record)
{
	const bool born = record->kind == RECORD_FORK;
	/* With -t, new threads are not followed. */
	if (!records->may_pause || (born && !ARRAY_LAST(&records->tracking->columns)->attr.inherit))
		return;
	if (records->paused) {
		records->threads_changed = true;
		thread_polls_note_task(&records->polls, record);
	} else if (!born) {
		records->last_change_ns = MAX(records->last_change_ns, record->time_ns);
	}
}

uint64_t switch_records_missed_ns(const struct switch_records *records)
{
	const struct thread_polls *polls = &records->polls;
	return records->missed_ns + MAX(polls->scheduler_total_ns, polls->clock_total_ns) -
	       polls->clock_total_ns;
}

static void report_polls(struct switch_records *records, uint64_t cpu_ns)
{
	const uint64_t switches = thread_polls_report(&records->polls, cpu_ns);
	records->intake->switches_out += switches;
	/* They still cost something, and the side band's cost is shown per item. */
	records->intake->counts.side_band_records += switches;
	records->intake->counts.operations[OPERATION_HANDOVER] +=
		(uint64_t)((double)switches * records->handover_share);
}

static void report_last_polls(struct switch_records *records)
{
	records->polls.end_ns = records->last_change_ns = clock_now_ns();
	/* The first drain finds the threads that were born, and the second those that have gone. */
	ring_set_drain(records->tracking->rings);
	const uint64_t cpu_ns = columns_read_task_clock(records->tracking);
	thread_polls_read(&records->polls);
	ring_set_drain(records->tracking->rings);
	report_polls(records, cpu_ns);
	records->missed_ns = switch_records_missed_ns(records);
	thread_polls_clear(&records->polls);
	records->paused = records->threads_changed = false;
}

static void resume(struct switch_records *records)
{
	event_table_enable(records->tracking, PURPOSE_SWITCHES, true);
	report_last_polls(records);
	records->due_ns = clock_now_ns() + FOLLOW_UP_NS;
}

static void poll_or_resume(struct switch_records *records, uint64_t cpu_ns)
{
	const bool complete = thread_polls_read(&records->polls);
	ring_set_drain(records->tracking->rings);
	if (complete && !records->threads_changed)
		report_polls(records, cpu_ns);
	else
		resume(records);
}

void switch_records_update(struct switch_records *records)
{
	if (records->threads_changed)
		resume(records);
	if (!records->due_ns || clock_now_ns() < records->due_ns)
		return;
	records->due_ns = 0;
	if (records->paused)
		poll_or_resume(records, columns_read_task_clock(records->tracking));
	else /* A thread that was being born as the pause ended may have inherited them off. */
		event_table_enable(records->tracking, PURPOSE_SWITCHES, true);
}

static void try_to_pause(struct switch_records *records, struct switch_totals growth)
{
	const uint64_t calm_ns = FIRST_CALM_NS << MIN(records->pauses, MOST_DOUBLINGS);
	if (growth.switches < FEWEST_SWITCHES ||
	    (records->last_change_ns && clock_now_ns() < records->last_change_ns + calm_ns) ||
	    !thread_polls_begin(&records->polls, records->reviewed.cpu_ns))
		return;
	event_table_enable(records->tracking, PURPOSE_SWITCHES, false);
	records->paused = true;
	records->due_ns = clock_now_ns() + FOLLOW_UP_NS;
	records->handover_share = (double)growth.handovers / (double)growth.switches;
	if (!records->pauses++)
		queue_notice(
			records->intake->queue,
			"Context switches were too many to record cheaply, so thread times are "
			"partly polled, and estimated just before an exit. --switch-events "
			"records them all.");
}

static bool are_expensive(struct switch_totals growth, uint64_t leeway)
{
	return growth.cpu_ns < growth.switches * leeway * EXPENSIVE_RUN_NS &&
	       growth.time_ns < growth.switches * leeway * EXPENSIVE_INTERVAL_NS;
}

void switch_records_review(struct switch_records *records, uint64_t cpu_ns)
{
	if (!records->may_pause)
		return;
	if (records->paused)
		poll_or_resume(records, cpu_ns);
	const struct switch_totals before = records->reviewed;
	const struct switch_totals now = {clock_now_ns(), MAX(cpu_ns, before.cpu_ns),
					  records->intake->switches_out,
					  records->intake->counts.operations[OPERATION_HANDOVER]};
	const struct switch_totals growth = {
		now.time_ns - before.time_ns, now.cpu_ns - before.cpu_ns,
		now.switches - before.switches, now.handovers - before.handovers};
	records->reviewed = now;
	if (records->paused && !are_expensive(growth, HYSTERESIS))
		resume(records);
	else if (!records->paused && are_expensive(growth, 1))
		try_to_pause(records, growth);
}

void switch_records_stop(struct switch_records *records)
{
	if (records->paused)
		report_last_polls(records);
	records->may_pause = false;
	records->due_ns = 0;
}
