#include "pmu/events/event.h"

struct perf_event_attr event_attr(const struct event *event, size_t encoding)
{
	struct perf_event_attr attr = event->attr;
	attr.type = event->encodings[encoding].type;
	attr.config = event->encodings[encoding].config[0];
	attr.config1 = event->encodings[encoding].config[1];
	attr.config2 = event->encodings[encoding].config[2];
	/* A precise sample is unwound from where its interrupt came, which only the chain tells. */
	if (attr.precise_ip && event_is_hardware(event))
		attr.exclude_callchain_user = 0;
	return attr;
}

int event_encoding_on(const struct event *event, int cpu)
{
	for (size_t index = 0; index < event->encoding_count; index++)
		if (CPU_ISSET((size_t)cpu, &event->encodings[index].cpus))
			return (int)index;
	return -1;
}

struct sentence event_label(const struct event *event, bool exact)
{
	struct modifiers modifiers = event->modifiers;
	modifiers.precision = event->attr.precise_ip;
	modifiers.has['u'] |= exact && event->attr.exclude_kernel && !modifiers.has['h'];
	const struct label letters =
		event->labelled ? (struct label){""} : syntax_letters(&modifiers);
	const bool needs_colon = letters.text[0] && !text_ends_with(event->name, "/");
	return sentence_of("%s%s%s", event->name, needs_colon ? ":" : "", letters.text);
}

struct event_kind event_kind(const struct event *event)
{
	const struct perf_event_attr attr = event_attr(event, 0);
	return event->declared_kind.role ? event->declared_kind : event_kind_of(&attr, event->name);
}

bool event_waits(const struct event *event)
{
	return event_role(event_kind(event))->waits;
}

static bool event_is(const struct event *event, uint32_t type, uint64_t config)
{
	/* The upper half names a hybrid CPU's PMU. */
	return event->encodings[0].type == type &&
	       (event->encodings[0].config[0] & PERF_HW_EVENT_MASK) == config;
}

bool event_is_cycles(const struct event *event)
{
	return event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

bool event_is_clock(const struct event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_hardware(const struct event *event)
{
	const uint32_t type = event->encodings[0].type;
	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT;
}

bool event_is_precise(const struct kernel *kernel, const struct event *event)
{
	/* Arm's core PMUs accept any precision and ignore it. */
	return event->attr.precise_ip && event_is_hardware(event) &&
	       kernel->architecture == ARCH_X86_64;
}

bool event_is_companion(const struct event *event)
{
	return event->lends_addresses && !(event->attr.sample_type & PERF_SAMPLE_ADDR);
}
