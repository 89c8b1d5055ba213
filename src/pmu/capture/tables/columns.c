#include "pmu/capture/tables/columns.h"

#include "pmu/events/event_set.h"

static void ask_for_side_band(struct perf_event_attr *attr, bool build_ids, bool data_mappings)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->build_id = build_ids;
	attr->mmap_data = data_mappings;
}

bool columns_choose_side_band(const struct capture_request *request, struct perf_event_attr *attr,
			      struct error *error)
{
	const struct perf_event_attr *first = &request->events->items[0].attr;
	struct event dummy = {.requested = "dummy",
			      .name = "dummy",
			      .encodings = {encoding_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY)},
			      .encoding_count = 1,
			      .attr = kernel_idle_event()};
	ask_for_side_band(&dummy.attr, first->build_id, request->options->keep_stacks);
	dummy.attr.sample_type = SAMPLE_ID_FIELDS | PERF_SAMPLE_STREAM_ID;
	dummy.attr.sample_id_all = 1;
	dummy.attr.read_format = first->read_format;
	dummy.attr.inherit = first->inherit;
	dummy.attr.context_switch = request->target->kind != TARGET_CPUS;
	ARRAY_EACH(event, request->events) {
		dummy.attr.mmap_data |= !!(event->attr.sample_type & PERF_SAMPLE_ADDR);
		dummy.attr.context_switch |= event_waits(event);
	}
	const bool opens = negotiate(request->negotiation, &dummy, NULL, error);
	*attr = event_attr(&dummy, 0);
	return opens;
}

void columns_add_side_band(struct event_table *table, const struct capture_request *request,
			   const struct ring *ring, const struct perf_event_attr *attr)
{
	struct event_column column = {.attr = *attr,
				      .purpose = PURPOSE_SIDE_BAND,
				      .cpu = ring->cpu,
				      .leader = -1,
				      .output = ring->descriptor};
	if (request->target->kind == TARGET_CPUS && !target_wants_cpu(request->target, ring->cpu))
		column.attr.context_switch = 0;
	event_table_add_column(table, column);
}

void columns_add_switches(struct event_table *table, const struct ring *ring,
			  const struct perf_event_attr *side_band)
{
	struct perf_event_attr attr = *side_band;
	attr.mmap = attr.mmap2 = attr.mmap_data = attr.build_id = 0;
	attr.comm = attr.comm_exec = attr.task = 0;
	event_table_add_column(table,
			       (struct event_column){attr, PURPOSE_SWITCHES, .cpu = ring->cpu,
						     .leader = -1, .output = ring->descriptor});
}

/* On a PMU with few counters, the sampler would be multiplexed with the timelines' counters. But a
 * pinned event that once finds no counter stops for good. So cycles is not pinned beside another
 * hardware sampler, nor if it needs x86's one precise counter, which others may want. */
static bool needs_pinning(const struct kernel *kernel, const event_list *events,
			  const struct event *event)
{
	ARRAY_EACH(other, events)
		if (other != event && event_is_hardware(other) && !other->auxiliary)
			return false;
	return event_is_cycles(event) && !event->member && !event_is_precise(kernel, event);
}

void columns_add_samplers(struct event_table *table, const event_list *events,
			  const struct ring *ring, const struct perf_event_attr *side_band)
{
	int leader = -1;
	ARRAY_EACH(event, events) {
		const int encoding = event_encoding_on(event, ring->cpu);
		leader = event->member ? leader : -1;
		if (encoding < 0)
			continue;
		struct event_column column = {.attr = event_attr(event, (size_t)encoding),
					      .purpose = PURPOSE_SAMPLES,
					      .number = (uint32_t)(event - events->items),
					      .cpu = ring->cpu,
					      .leader = leader,
					      .output = ring->descriptor};
		column.attr.pinned |= needs_pinning(table->kernel, events, event);
		if (side_band)
			ask_for_side_band(&column.attr, side_band->build_id, side_band->mmap_data);
		side_band = NULL;
		leader = leader < 0 ? (int)table->columns.count : leader;
		event_table_add_column(table, column);
	}
}

static void add_counter(struct event_table *table, uint32_t counter, struct perf_event_attr attr,
			int cpu)
{
	event_table_add_column(table, (struct event_column){attr, PURPOSE_COUNTER, counter, cpu,
							    .leader = -1, .output = -1});
}

void columns_add_cpu_counter(struct event_table *table, uint32_t counter, const struct event *event,
			     int cpu)
{
	const int encoding = event_encoding_on(event, cpu);
	if (encoding >= 0)
		add_counter(table, counter, event_attr(event, (size_t)encoding), cpu);
}

void columns_add_counters(struct event_table *table, const struct negotiation *negotiation,
			  bool inherit)
{
	const bool on_cpus = negotiation->tid == -1;
	for (uint32_t counter = 0; counter < COUNTER_COUNT; counter++) {
		struct event event;
		if (!counters_find_event(negotiation, counter, inherit, &event))
			continue;
		for (size_t encoding = 0; !on_cpus && encoding < event.encoding_count; encoding++)
			add_counter(table, counter, event_attr(&event, encoding), -1);
		for (int cpu = 0; on_cpus && cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET((size_t)cpu, &negotiation->cpus))
				columns_add_cpu_counter(table, counter, &event, cpu);
	}
}

void columns_read_counters(const struct event_table *table,
			   struct read_record readings[COUNTER_COUNT])
{
	ARRAY_EACH(column, &table->columns) {
		if (column->purpose != PURPOSE_COUNTER)
			continue;
		struct read_record *sum = &readings[column->number];
		if (sum->value == UNKNOWN)
			*sum = (struct read_record){0};
		const struct wire_read total = event_table_read(table, column);
		sum->value += total.value;
		sum->running_ns += total.running_ns;
		/* On a hybrid CPU, a thread's counters take turns within one enabled time. */
		sum->enabled_ns = column->cpu < 0 ? MAX(sum->enabled_ns, total.enabled_ns)
						  : sum->enabled_ns + total.enabled_ns;
	}
}

uint64_t columns_read_task_clock(const struct event_table *table)
{
	uint64_t sum_ns = 0;
	ARRAY_EACH(column, &table->columns)
		if (column->purpose == PURPOSE_SIDE_BAND)
			sum_ns += event_table_read(table, column).running_ns;
	return sum_ns;
}
