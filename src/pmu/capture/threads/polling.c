/* The counters behind the timelines. The kernel never reports them by itself, so they are read. */
#include "pmu/engine.h"
#include "pmu/events/clusters.h"

enum {
	TASK_CLOCK,
	PAGE_FAULTS,
	CONTEXT_SWITCHES,
};

static const char *const NAMES[] = {
	"task-clock",   "page-faults",      "context-switches", "cycles",
	"instructions", "iTLB-load-misses", "dTLB-load-misses",
};

static void add_column(struct engine *engine, const struct event *event, size_t encoding, int cpu)
{
	attachment_add_column(&engine->tracking,
			      (struct column){.attr = event_attr(event, encoding),
					      .role = COLUMN_COUNTER,
					      .number = (uint32_t)engine->counters.count - 1,
					      .cpu = cpu,
					      .leader = -1,
					      .output = -1});
}

static void add_counter(struct engine *engine, size_t number, bool user_only)
{
	const bool per_cpu = engine->scope.kind == TARGET_CPUS;
	const struct negotiation negotiation = {
		.kernel = engine->kernel, .tid = per_cpu ? -1 : 0, .cpus = engine->scope.cpus};
	struct event event;
	/* A CPU's clock runs while it idles, and a thread switches only in the kernel. */
	if ((number == TASK_CLOCK && per_cpu) || (number == CONTEXT_SWITCHES && user_only) ||
	    !event_resolve_one(engine->kernel, NAMES[number], &event))
		return;
	if (!per_cpu)
		clusters_split(engine->kernel, &event);
	event.attr.exclude_kernel = event.attr.exclude_hv = user_only;
	event.attr.exclude_guest = event_is_hardware(&event);
	event.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	event.attr.inherit = engine->tracker.inherit;
	if (negotiate_try(&negotiation, &event, NULL))
		return;
	for (size_t encoding = 0; !per_cpu && encoding < event.encoding_count; encoding++)
		add_column(engine, &event, encoding, -1);
	for (int cpu = 0; per_cpu && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET((size_t)cpu, &engine->scope.cpus) &&
		    event_encoding_on(&event, cpu) >= 0)
			add_column(engine, &event, (size_t)event_encoding_on(&event, cpu), cpu);
}

void polling_add_columns(struct engine *engine)
{
	struct perf_event_attr privileged = kernel_idle_event();
	privileged.exclude_kernel = privileged.exclude_hv = 0;
	const bool user_only = !kernel_accepts(engine->kernel, &privileged, 0, -1);
	for (size_t number = 0; number < COUNT_OF(NAMES); number++) {
		ARRAY_PUSH(&engine->counters, (struct polled_counter){.name = NAMES[number]});
		add_counter(engine, number, user_only);
	}
}

static struct column_total read_counter(const struct engine *engine, size_t number, bool *counted)
{
	struct column_total sum = {0};
	*counted = false;
	for (size_t index = 0; index < engine->tracking.columns.count; index++) {
		const struct column *column = &engine->tracking.columns.items[index];
		if (column->role != COLUMN_COUNTER || column->number != number)
			continue;
		const struct column_total total = attachment_read(&engine->tracking, index);
		sum.value += total.value;
		sum.running_ns += total.running_ns;
		/* A hybrid CPU's counters take turns within one enabled time. */
		sum.enabled_ns = column->cpu < 0 ? MAX(sum.enabled_ns, total.enabled_ns)
						 : sum.enabled_ns + total.enabled_ns;
		*counted = true;
	}
	return sum;
}

/* What is known of a counter without perf events, or UNKNOWN. An ordinary user's counters miss
 * what happens in the kernel. */
static uint64_t other_account(const struct engine *engine, size_t number, bool counted,
			      uint64_t count)
{
	const uint64_t *usage = engine->usage.total;
	const bool tasks = engine->scope.kind != TARGET_CPUS;
	/* An exit goes on after its counters have gone. Only that much of the scheduler's account
	 * is taken, as it is rounded. */
	if (number == TASK_CLOCK && engine->usage.known)
		return MIN(usage[USAGE_USER_NS] + usage[USAGE_SYSTEM_NS],
			   counted ? count + engine->exit_count * NS_PER_MS : UNKNOWN);
	if (number == PAGE_FAULTS && tasks && engine->usage.known &&
	    (!counted || engine->events.items[0].attr.exclude_kernel))
		return usage[USAGE_FAULTS];
	if (number == CONTEXT_SWITCHES && !counted && engine->tracker.context_switch)
		return engine->switches_out;
	return UNKNOWN;
}

uint64_t polling_switches(const struct engine *engine)
{
	return engine->counters.items[CONTEXT_SWITCHES].value;
}

void polling_poll(struct engine *engine)
{
	const struct target_scope *scope = &engine->scope;
	for (size_t number = 0; number < engine->counters.count; number++) {
		struct polled_counter *counter = &engine->counters.items[number];
		bool counted;
		const struct column_total total = read_counter(engine, number, &counted);
		const uint64_t other = other_account(engine, number, counted, total.value);
		if (!counted && other == UNKNOWN)
			continue;
		/* Turning off a second copy must not make a total fall. */
		counter->value =
			MAX(MAX(counter->value, total.value), other == UNKNOWN ? 0 : other);
		struct record record = record_of(RECORD_READ, clock_now_ns());
		if (scope->tasks.count) {
			record.pid = scope->tasks.items[0].pid;
			record.tid =
				scope->tasks.items[0].tid ? scope->tasks.items[0].tid : record.pid;
		}
		record.read =
			(struct read_record){.name = counter->name,
					     .value = counter->value,
					     .enabled_ns = counted ? total.enabled_ns : UNKNOWN,
					     .running_ns = counted ? total.running_ns : UNKNOWN,
					     .polled = true};
		queue_push(&engine->queue, LANE_UNBOUNDED, &record);
	}
	engine->cpu_ns = engine->counters.items[TASK_CLOCK].value;
	exits_check_brevity(engine);
}
