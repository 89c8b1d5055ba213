#include "pmu/capture/threads/run_time.h"

/* The most that an exit is taken to run after its counters have gone. Newer kernels free a
 * process's memory only then. */
static const uint64_t LONGEST_EXIT_NS = NS_PER_S;

void run_time_init(struct run_time *run_time, const event_list *events)
{
	*run_time = (struct run_time){0};
	ARRAY_EACH(event, events) {
		const struct timed_event timed = {.number = (uint32_t)(event - events->items),
						  .in_ns = event_is_clock(event),
						  .misses_kernel = event->attr.exclude_kernel};
		const bool wants_part = event->attr.exclude_user ||
					(event->attr.exclude_kernel && event->modifiers.has['u']);
		if (!wants_part && !event->auxiliary && (timed.in_ns || event_is_cycles(event)))
			ARRAY_PUSH(&run_time->events, timed);
	}
}

static uint64_t read_samplers(const struct event_table *samplers, const struct timed_event *event)
{
	uint64_t count = 0;
	ARRAY_EACH(column, &samplers->columns)
		if (!event->in_ns && column->number == event->number)
			count += event_table_read(samplers, column).value;
	return count;
}

void run_time_carry_over(struct run_time *run_time, const struct event_table *samplers)
{
	ARRAY_EACH(event, &run_time->events)
		event->offset += read_samplers(samplers, event);
}

void run_time_report(struct run_time *run_time, const struct event_table *samplers,
		     const struct intake *intake, uint64_t task_clock_ns, uint64_t time_ns,
		     bool last)
{
	const struct usage *usage = intake->usage;
	if (!run_time->started) {
		memcpy(run_time->first_usage, usage->total, sizeof usage->total);
		run_time->first_task_clock_ns = task_clock_ns;
	}
	const uint64_t *first = run_time->first_usage;
	const uint64_t user_ns = usage->total[USAGE_USER_NS] - first[USAGE_USER_NS];
	const uint64_t scheduled_ns =
		user_ns + usage->total[USAGE_SYSTEM_NS] - first[USAGE_SYSTEM_NS];
	/* The scheduler's time is rounded for each process. The counter is not, but includes the
	 * time that a hypervisor took away, and leaves out the end of each exit. */
	const uint64_t counted_ns = task_clock_ns - run_time->first_task_clock_ns;
	const uint64_t cpu_ns = MAX(MIN(scheduled_ns, counted_ns + intake->exits * LONGEST_EXIT_NS),
				    usage->misses_children ? counted_ns : 0);
	const uint64_t exiting_ns = cpu_ns - MIN(cpu_ns, counted_ns);
	ARRAY_EACH(event, &run_time->events) {
		const uint64_t count = read_samplers(samplers, event);
		if (!run_time->started)
			event->offset = -count;
		/* Turning off a duplicate can make the count fall. */
		uint64_t amount =
			event->in_ns ? cpu_ns : (uint64_t)MAX((int64_t)(count + event->offset), 0);
		/* The kernel's cycles are taken to come at the pace of user space's. */
		if (!event->in_ns && event->misses_kernel && user_ns)
			amount =
				(uint64_t)((double)amount * (double)scheduled_ns / (double)user_ns);
		uint64_t hidden = event->in_ns ? exiting_ns + run_time->switching_ns : 0;
		if (event->misses_kernel && scheduled_ns)
			hidden = units_scale(amount, scheduled_ns - user_ns, scheduled_ns);
		struct record record = record_of(RECORD_RUN_TIME, time_ns);
		record.event = event->number;
		record.run_time = (struct run_time_record){amount, hidden, cpu_ns, last};
		queue_push(intake->queue, LANE_UNBOUNDED, &record);
	}
	run_time->started = true;
}
