#include "pmu/capture/counters.h"

static const char *const NAMES[COUNTER_COUNT] = {
	"task-clock",   "page-faults",      "context-switches", "cycles",
	"instructions", "iTLB-load-misses", "dTLB-load-misses",
};

bool counters_find_event(const struct negotiation *negotiation, size_t counter, bool inherit,
			 struct event *event)
{
	const struct kernel *kernel = negotiation->kernel;
	const bool on_cpus = negotiation->tid == -1;
	struct perf_event_attr privileged = kernel_idle_event();
	privileged.exclude_kernel = privileged.exclude_hv = 0;
	const bool user_only = !kernel_accepts(kernel, &privileged, 0, -1);
	/* On a CPU, task-clock counts idle time too, and on a thread the side band's events give
	 * it. Without the kernel, no switch is counted. */
	if (counter == COUNTER_TASK_CLOCK || (counter == COUNTER_CONTEXT_SWITCHES && user_only) ||
	    !event_resolve_one(kernel, NAMES[counter], event))
		return false;
	if (!on_cpus)
		event_split_by_cluster(kernel, event);
	event->attr.exclude_kernel = event->attr.exclude_hv = user_only;
	event->attr.exclude_guest = event_is_hardware(event);
	event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	event->attr.inherit = inherit;
	return !negotiate_try(negotiation, event, NULL);
}

/* A counter's value from /proc or the SWITCH records. UNKNOWN if there is none or no need. */
static uint64_t fallback_value(const struct intake *intake, size_t counter, uint64_t counted,
			       bool has_switches, bool kernel_is_hidden)
{
	const struct usage *usage = intake->usage;
	/* A thread runs on for a moment after its counters are removed. The scheduler's total has
	 * that time but is rounded, so only a millisecond for each exit is taken from it. */
	if (counter == COUNTER_TASK_CLOCK && usage->known)
		return MIN(usage->total[USAGE_USER_NS] + usage->total[USAGE_SYSTEM_NS],
			   counted == UNKNOWN ? UNKNOWN : counted + intake->exits * NS_PER_MS);
	if (counter == COUNTER_PAGE_FAULTS && usage->target->kind != TARGET_CPUS && usage->known &&
	    (counted == UNKNOWN || kernel_is_hidden))
		return usage->total[USAGE_FAULTS];
	return counter == COUNTER_CONTEXT_SWITCHES && counted == UNKNOWN && has_switches
		       ? intake->switches_out
		       : UNKNOWN;
}

void counters_report(uint64_t totals[COUNTER_COUNT],
		     const struct read_record readings[COUNTER_COUNT], const struct intake *intake,
		     bool has_switches, bool kernel_is_hidden)
{
	const struct target_task *first = intake->usage->target->tasks.items;
	struct record record = record_of(RECORD_READ, clock_now_ns());
	if (first) {
		record.pid = first->pid;
		record.tid = first->tid ? first->tid : first->pid;
	}
	for (size_t counter = 0; counter < COUNTER_COUNT; counter++) {
		const uint64_t counted = readings[counter].value;
		const uint64_t fallback =
			fallback_value(intake, counter, counted, has_switches, kernel_is_hidden);
		if (counted == UNKNOWN && fallback == UNKNOWN)
			continue;
		/* A total never falls, even if the capture closes an event that was part of it. */
		totals[counter] = MAX(totals[counter], counted == UNKNOWN ? 0 : counted);
		totals[counter] = MAX(totals[counter], fallback == UNKNOWN ? 0 : fallback);
		record.read = readings[counter];
		record.read.name = NAMES[counter];
		record.read.value = totals[counter];
		record.read.polled = true;
		queue_push(intake->queue, LANE_UNBOUNDED, &record);
	}
}
