#include "pmu/capture/cpus/cpu_events.h"

#include <errno.h>
#include <unistd.h>

#include "pmu/capture/tables/columns.h"
#include "pmu/cost/patches.h"

enum {
	FIRST_HARDWARE_COUNTER = COUNTER_COUNT - FILTER_HARDWARE_COUNTERS
};

static bool is_filtered(const struct cpu_plan *plan)
{
	return plan->request->target->kind != TARGET_CPUS;
}

bool cpu_plan_init(struct cpu_plan *plan, const struct capture_request *request,
		   const struct filter *filter, struct ring_set *rings, struct error *error)
{
	*plan = (struct cpu_plan){request, filter, rings};
	if (!columns_choose_side_band(request, &plan->side_band, error))
		return false;
	plan->side_band.inherit = 0;
	/* The program notes a target's switches, and keeps its time and faults. */
	plan->side_band.context_switch &= !is_filtered(plan);
	for (size_t counter = is_filtered(plan) ? FIRST_HARDWARE_COUNTER : 0;
	     counter < COUNTER_COUNT; counter++)
		if (!counters_find_event(request->negotiation, counter, false,
					 &plan->counters[counter]))
			plan->counters[counter].encoding_count = 0;
	return true;
}

void cpu_events_init(struct cpu_events *events, const struct cpu_plan *plan, int cpu)
{
	const struct event_table empty = {plan->request->kernel, plan->rings,
					  plan->request->patched};
	*events = (struct cpu_events){plan, cpu, empty, empty, empty, empty};
}

static int open_for_target(const struct cpu_events *events, struct event_table *table)
{
	return event_table_add_cpu_row(table, events->plan->request->target->cgroup);
}

static int descriptor_of(const struct event_table *table, const struct event_column *column)
{
	return event_table_cell(table, 0, column)->descriptor;
}

static int open_outputs(struct cpu_events *events, const struct ring *ring)
{
	struct event_column column = {kernel_idle_event(), .cpu = ring->cpu, .leader = -1,
				      .output = ring->descriptor};
	column.attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	column.attr.sample_period = column.attr.sample_id_all = 1;
	column.attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
	column.attr.read_format = events->plan->side_band.read_format;
	column.purpose = PURPOSE_STACK_PIECES;
	event_table_add_column(&events->outputs, column);
	const int cause = event_table_add_cpu_row(&events->outputs, -1);
	return cause || filter_set_event(
				events->plan->filter, SLOT_PIECES, (uint32_t)events->cpu,
				descriptor_of(&events->outputs, events->outputs.columns.items))
		       ? cause
		       : errno;
}

int cpu_events_track(struct cpu_events *events, const struct ring *ring)
{
	const struct cpu_plan *plan = events->plan;
	columns_add_side_band(&events->tracking, plan->request, ring, &plan->side_band);
	return open_outputs(events, ring) ?: open_for_target(events, &events->tracking);
}

static uint32_t counter_key(const struct cpu_events *events, uint32_t counter)
{
	return (uint32_t)events->cpu * FILTER_HARDWARE_COUNTERS + counter - FIRST_HARDWARE_COUNTER;
}

static void open_counters(struct cpu_events *events)
{
	const struct cpu_plan *plan = events->plan;
	struct event_table *table = &events->counters;
	for (uint32_t counter = 0; counter < COUNTER_COUNT; counter++)
		columns_add_cpu_counter(table, counter, &plan->counters[counter], events->cpu);
	if (open_for_target(events, table) != 0 || !is_filtered(plan))
		return;
	ARRAY_EACH(column, &table->columns)
		if (descriptor_of(table, column) >= 0 &&
		    filter_set_event(plan->filter, SLOT_COUNTERS,
				     counter_key(events, column->number),
				     descriptor_of(table, column)))
			plan->filter->settings->has_counters = true;
}

static void close_table(struct cpu_events *events, struct event_table *table)
{
	const struct cost_record cost = event_table_read_cost(table);
	patches_add_cost(&events->closed_cost, &cost, false);
	event_table_clear(table);
}

static void close_samplers(struct cpu_events *events)
{
	event_table_disable(&events->samplers);
	ARRAY_EACH(guard, &events->guards)
		close(*guard);
	ARRAY_FREE(&events->guards);
	close_table(events, &events->samplers);
}

/* They open disabled, and start only when the filter is in place. */
static int open_samplers(struct cpu_events *events, const struct ring *ring)
{
	const struct cpu_plan *plan = events->plan;
	const event_list *wanted = plan->request->events;
	struct event_table *table = &events->samplers;
	AUTO_FREE event_list on_cpu = {0};
	ARRAY_EACH(event, wanted) {
		ARRAY_PUSH(&on_cpu, *event);
		struct perf_event_attr *attr = &ARRAY_LAST(&on_cpu)->attr;
		attr->inherit = 0;
		attr->disabled = 1;
		attr->exclude_idle |= is_filtered(plan) && event_is_clock(event);
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = 0;
	}
	columns_add_samplers(table, &on_cpu, ring, NULL);
	const int cause = open_for_target(events, table);
	if (cause)
		return cause;
	ARRAY_EACH(column, &table->columns) {
		const bool takes_stacks = wanted->items[column->number].attr.sample_stack_user;
		const int guard =
			filter_guard_sampler(plan->filter, descriptor_of(table, column),
					     MIN(column->number, FILTER_EVENT_SLOTS - 1) |
						     (takes_stacks ? FILTER_COOKIE_STACK : 0));
		if (guard < 0)
			return errno;
		ARRAY_PUSH(&events->guards, guard);
	}
	/* A group starts with its leader, which comes first. */
	for (size_t index = table->cells.count; index--;)
		table->kernel->control(table->cells.items[index].descriptor, PERF_EVENT_IOC_ENABLE,
				       0);
	return 0;
}

int cpu_events_sample(struct cpu_events *events, const struct ring *ring, bool with_samplers)
{
	close_samplers(events);
	const int cause = with_samplers ? open_samplers(events, ring) : 0;
	if (cause)
		close_samplers(events);
	else if (!events->counters.rows.count)
		open_counters(events);
	return cause;
}

/* The program knows what a counter gained under the target, but not for how much of that time it
 * was multiplexed out. That is taken to be the same part as on the whole CPU. */
static void update_counter(struct cpu_events *events, const struct event_column *column)
{
	const struct filter_meters *spent = &events->plan->filter->cpus[events->cpu].spent;
	const bool filtered = is_filtered(events->plan);
	struct counter_tally *tally = &events->tallies[column->number];
	const uint64_t target_ns = spent->clock_ns - tally->sum.enabled_ns;
	tally->known |= descriptor_of(&events->counters, column) >= 0;
	if (filtered && !target_ns)
		return;
	const struct wire_read now = event_table_read(&events->counters, column);
	const uint64_t enabled_ns = now.enabled_ns - MIN(now.enabled_ns, tally->last.enabled_ns);
	const uint64_t running_ns = now.running_ns - MIN(now.running_ns, tally->last.running_ns);
	tally->sum.value =
		filtered ? spent->hardware[column->number - FIRST_HARDWARE_COUNTER]
			 : tally->sum.value + now.value - MIN(now.value, tally->last.value);
	tally->sum.enabled_ns += filtered ? target_ns : enabled_ns;
	tally->sum.running_ns +=
		filtered ? units_scale(target_ns, running_ns, MAX(enabled_ns, 1)) : running_ns;
	tally->last = (struct read_record){
		.value = now.value, .enabled_ns = now.enabled_ns, .running_ns = now.running_ns};
}

void cpu_events_close(struct cpu_events *events)
{
	const struct filter *filter = events->plan->filter;
	close_samplers(events);
	/* A map keeps its events open. */
	filter_set_event(filter, SLOT_PIECES, (uint32_t)events->cpu, -1);
	ARRAY_EACH(column, &events->counters.columns) {
		update_counter(events, column);
		events->tallies[column->number].last = (struct read_record){0};
		if (is_filtered(events->plan))
			filter_set_event(filter, SLOT_COUNTERS, counter_key(events, column->number),
					 -1);
	}
	close_table(events, &events->counters);
	close_table(events, &events->tracking);
	close_table(events, &events->outputs);
}

const struct event_column *cpu_events_identify(struct cpu_events *events, uint64_t id)
{
	bool wanted = false;
	return event_table_identify(&events->outputs, id, 0, &wanted) ?:
	       event_table_identify(&events->samplers, id, 0, &wanted) ?:
	       event_table_identify(&events->tracking, id, 0, &wanted);
}

void cpu_events_read_counters(struct cpu_events *events, struct read_record readings[COUNTER_COUNT])
{
	ARRAY_EACH(column, &events->counters.columns)
		update_counter(events, column);
	for (size_t counter = 0; counter < COUNTER_COUNT; counter++) {
		const struct counter_tally *tally = &events->tallies[counter];
		struct read_record *sum = &readings[counter];
		if (!tally->known)
			continue;
		if (sum->value == UNKNOWN)
			*sum = (struct read_record){0};
		sum->value += tally->sum.value;
		sum->enabled_ns += tally->sum.enabled_ns;
		sum->running_ns += tally->sum.running_ns;
	}
}

struct cost_record cpu_events_read_cost(const struct cpu_events *events)
{
	struct cost_record cost = event_table_read_cost(&events->samplers);
	const struct cost_record tracking = event_table_read_cost(&events->tracking);
	const struct cost_record counters = event_table_read_cost(&events->counters);
	patches_add_cost(&cost, &tracking, true);
	patches_add_cost(&cost, &counters, true);
	patches_add_cost(&cost, &events->closed_cost, false);
	return cost;
}
