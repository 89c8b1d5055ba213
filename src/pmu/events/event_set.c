#include "pmu/events/event_set.h"

#include "core/unwind/registers.h"
#include "pmu/events/ibs.h"

enum {
	/* Not 1,000, so as not to fall into step with a target's own timers. */
	DEFAULT_RATE_HZ = 999,
};

static void choose_rate(const struct recorder_options *options, const struct kernel *kernel,
			struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	if (attr->sample_period)
		return;
	const bool every_one =
		event->encodings[0].type == PERF_TYPE_TRACEPOINT && !options->frequency_hz;
	attr->freq = !options->period && !every_one;
	if (!attr->freq)
		attr->sample_period = MAX(options->period, 1);
	else if (options->frequency_hz == FREQUENCY_MAX)
		attr->sample_freq = (uint64_t)kernel_setting(kernel, "perf_event_max_sample_rate",
							     DEFAULT_RATE_HZ);
	else
		attr->sample_freq = options->frequency_hz ? options->frequency_hz : DEFAULT_RATE_HZ;
}

static void choose_sample_fields(const struct recorder_options *options,
				 const struct kernel *kernel, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	choose_rate(options, kernel, event);
	attr->sample_id_all = 1;
	attr->read_format = PERF_FORMAT_LOST;
	attr->build_id = 1;
	attr->inherit =
		options->target.kind == TARGET_PROCESSES || options->target.kind == TARGET_COMMAND;
	/* With PERF_SAMPLE_PERIOD, a software event ignores a fixed period and takes all. */
	attr->sample_type =
		SAMPLE_ID_FIELDS | PERF_SAMPLE_IP | (attr->freq ? PERF_SAMPLE_PERIOD : 0);
	if (options->code_page_size != TRISTATE_OFF)
		attr->sample_type |= PERF_SAMPLE_CODE_PAGE_SIZE;
	if (options->data_page_size && !event_waits(event))
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE;
	event->call_graph = options->call_graph;
	if (options->call_graph != CALL_GRAPH_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (options->call_graph == CALL_GRAPH_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->exclude_callchain_user = 1;
		attr->sample_regs_user = UNWIND_REGISTER_MASK;
		attr->sample_stack_user =
			options->stack_bytes ? (options->stack_bytes + 7) & ~7U : STACK_USUAL_BYTES;
	}
}

/* Adds all the events of `text` or none. */
static bool add_events(const struct recorder_options *options,
		       const struct negotiation *negotiation, const char *text, event_list *events,
		       struct error *error)
{
	const size_t first = events->count;
	bool done = event_resolve(negotiation->kernel, text, events, error);
	const struct event *leader = NULL;
	for (size_t index = first; done && index < events->count; index++) {
		struct event *event = &events->items[index];
		choose_sample_fields(options, negotiation->kernel, event);
		done = negotiate(negotiation, event, event->member ? leader : NULL, error);
		leader = event->member ? leader : event;
	}
	if (!done)
		events->count = first;
	return done;
}

static bool has_pmu_event(const struct kernel *kernel, const char *name)
{
	CLEANUP(text_pool_deinit) struct text_pool pmus = sysfs_pmus_with(kernel, "events", name);
	struct encoding encoding;
	return pmus.texts.count || sysfs_pmu_encoding(kernel, name, &encoding);
}

/* The event beside the default one that gives data addresses. It takes no stacks: first touches
 * come by the hundred thousand a second, and each must be seen. */
static bool add_data_event(struct recorder_options options, struct negotiation negotiation,
			   event_list *events, struct error *error)
{
	/* A name in sysfs, and its event. Some Intel cores need a leader to sample loads. */
	static const char *const PRECISE[][2] = {
		{"mem-loads-aux", "{mem-loads-aux,mem-loads:pp}"},
		{"mem-loads", "mem-loads:pp"},
		{"ibs_op", "ibs_op//"},
	};
	options.call_graph = CALL_GRAPH_NONE;
	negotiation.notices = NULL;
	for (size_t index = 0; index < COUNT_OF(PRECISE); index++)
		if (has_pmu_event(negotiation.kernel, PRECISE[index][0]) &&
		    add_events(&options, &negotiation, PRECISE[index][1], events, error))
			return true;
	options.period = 1;
	return add_events(&options, &negotiation, "minor-faults", events, error);
}

static void take_no_stacks(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	event->call_graph = CALL_GRAPH_NONE;
	attr->sample_type &=
		~(uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = attr->sample_stack_user = 0;
}

/* A precise sample's stack is copied later than its address is taken, so the two may not match.
 * Plain cycles therefore take the stacks, and the precise event becomes their companion, which has
 * only addresses. If the data event needs IBS, it is the companion too. */
static bool split_precise_default(const struct recorder_options *options,
				  struct negotiation negotiation, event_list *events,
				  struct error *error)
{
	struct event precise = events->items[0];
	const bool shares_ibs =
		events->count > 1 && ibs_serves(negotiation.kernel, &events->items[1]);
	if (!event_is_precise(negotiation.kernel, &precise) ||
	    (precise.call_graph == CALL_GRAPH_NONE && !shares_ibs))
		return true;
	negotiation.notices = NULL;
	if (!add_events(options, &negotiation, "cycles", events, error))
		return false;
	events->items[0] = events->items[--events->count];
	memcpy(events->items[0].requested, precise.requested, sizeof precise.requested);
	take_no_stacks(&precise);
	precise.auxiliary = precise.lends_addresses = true;
	if (shares_ibs)
		events->items[1].lends_addresses = true;
	else
		ARRAY_PUSH(events, precise);
	return true;
}

bool event_set_choose(const struct recorder_options *options, const struct negotiation *negotiation,
		      event_list *events, struct error *error)
{
	const bool adds_data = options->data_page_size && !options->events;
	const char *text = options->events ? options->events : "cycles:P";
	struct recorder_options main_options = *options;
	main_options.data_page_size &= !adds_data;
	if (!add_events(&main_options, negotiation, text, events, error))
		return false;
	ARRAY_EACH(event, events)
		if (negotiation->notices && options->events && event_is_clock(event) &&
		    strstr(event->requested, "cycles"))
			queue_notice(
				negotiation->notices,
				"Cycles cannot be sampled here, so cpu-clock takes their place.");
	if (adds_data && !add_data_event(*options, *negotiation, events, error))
		return false;
	for (size_t index = 1; adds_data && index < events->count; index++)
		events->items[index].auxiliary = true;
	if (options->off_cpu && !add_events(options, negotiation, "off-cpu", events, error))
		return false;
	return options->events ? ibs_assign(negotiation, events, error)
			       : split_precise_default(&main_options, *negotiation, events, error);
}

void event_set_describe(const event_list *events, struct text_pool *texts, uint64_t time_ns,
			struct queue *queue)
{
	ARRAY_EACH(event, events) {
		struct record record = record_of(RECORD_EVENT, time_ns);
		record.event = (uint32_t)(event - events->items);
		record.description = (struct event_record){
			.name = intern_text(texts, event_label(event, false).text),
			.requested = event->requested,
			.kind = event_kind(event),
			.attr = event_attr(event, 0),
			.call_graph = event->call_graph,
			.fallbacks = event->steps,
			.fallback_count = event->step_count,
			.period_from_switches = event_waits(event),
			.lends_addresses = event->lends_addresses,
		};
		queue_push(queue, LANE_UNBOUNDED, &record);
	}
}
