#include "core/record/event_kind.h"

#include <fnmatch.h>

static const struct role_traits ROLES[ROLE_COUNT] = {
	[ROLE_UNKNOWN] = {.hardware = true, .skids = true},
	[ROLE_COUNTER] = {.hardware = true, .skids = true},
	[ROLE_PMU_EVENT] = {.hardware = true, .skids = true, .data_addresses = true},
	[ROLE_OTHER_PMU] = {.hardware = true,
			    .precise_unasked = true,
			    .skids = true,
			    .data_addresses = true},
	[ROLE_TIMER] = {.cpu_time = true, .skids = true, .origin = "a timer", .pprof_type = "cpu"},
	[ROLE_WAIT] = {.waits = true,
		       .total_word = "blocked",
		       .origin = "a sample as a thread leaves its CPU, weighted by its wait",
		       .hottest_heading = "Waits in",
		       .when_empty =
			       "No thread has blocked in this range. Press e for the next event."},
	[ROLE_FAULT_BEGIN] = {.data_addresses = true,
			      .first_touches = true,
			      .origin = "a kernel event",
			      .pages_note =
				      "This shows first touches, not use, and page-faults comes "
				      "before the page exists. Use -e minor-faults to see its "
				      "size."},
	[ROLE_FAULT_END] =
		{.data_addresses = true,
		 .first_touches = true,
		 .origin = "a kernel event",
		 .pages_note = "This shows first touches, not use: each sample is a page fault."},
	[ROLE_KERNEL_EVENT] = {.origin = "a kernel event"},
	[ROLE_BREAKPOINT] = {.data_addresses = true},
	[ROLE_IMPORTED] =
		{.imported = true,
		 .pages_note = "Folded stacks hold no addresses, so they say nothing of pages."},
};

static const struct unit_traits UNITS[UNIT_COUNT] = {
	[UNIT_UNKNOWN] = {NULL, "count", units_count, 1},
	[UNIT_EVENTS] = {"events", "count", units_count, 1},
	[UNIT_NS] = {"ns", "nanoseconds", units_duration, NS_PER_US},
	[UNIT_CYCLES] = {"cycles", "count", units_count, 1},
};

#define ANY UINT32_MAX

/* The first row that matches decides. Names are shell patterns, for events whose encoding differs
 * between machines. */
static const struct {
	uint32_t type;
	uint32_t config;
	const char *name;
	struct event_kind kind;
} KERNEL_EVENTS[] = {
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "*", {ROLE_TIMER, UNIT_NS}},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "*", {ROLE_TIMER, UNIT_NS}},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "*", {ROLE_FAULT_BEGIN, UNIT_EVENTS}},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, "*", {ROLE_FAULT_END, UNIT_EVENTS}},
	{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "*", {ROLE_FAULT_END, UNIT_EVENTS}},
	/* perf record --off-cpu. */
	{PERF_TYPE_SOFTWARE,
	 PERF_COUNT_SW_BPF_OUTPUT,
	 "offcpu-time*",
	 {ROLE_KERNEL_EVENT, UNIT_NS}},
	{PERF_TYPE_SOFTWARE, ANY, "*", {ROLE_KERNEL_EVENT, UNIT_EVENTS}},
	{PERF_TYPE_TRACEPOINT, ANY, "sched:sched_stat_*", {ROLE_KERNEL_EVENT, UNIT_NS}},
	{PERF_TYPE_TRACEPOINT, ANY, "*", {ROLE_KERNEL_EVENT, UNIT_EVENTS}},
	{PERF_TYPE_BREAKPOINT, ANY, "*", {ROLE_BREAKPOINT, UNIT_EVENTS}},
	{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "*", {ROLE_COUNTER, UNIT_CYCLES}},
	{PERF_TYPE_HARDWARE, ANY, "*cycles*", {ROLE_COUNTER, UNIT_CYCLES}},
	{PERF_TYPE_HARDWARE, ANY, "*", {ROLE_COUNTER, UNIT_EVENTS}},
	{PERF_TYPE_HW_CACHE, ANY, "*", {ROLE_PMU_EVENT, UNIT_EVENTS}},
	{PERF_TYPE_RAW, ANY, "*cycles*", {ROLE_PMU_EVENT, UNIT_CYCLES}},
	{PERF_TYPE_RAW, ANY, "*", {ROLE_PMU_EVENT, UNIT_EVENTS}},
	{ANY, ANY, "*cycles*", {ROLE_OTHER_PMU, UNIT_CYCLES}},
	{ANY, ANY, "*", {ROLE_OTHER_PMU, UNIT_EVENTS}},
};

const struct role_traits *event_role(struct event_kind kind)
{
	return &ROLES[kind.role];
}

const struct unit_traits *event_unit(struct event_kind kind)
{
	return &UNITS[kind.unit];
}

struct event_kind event_kind_of(const struct perf_event_attr *attr, const char *name)
{
	/* On a hybrid CPU the upper half of the config picks the kind of core. */
	const uint32_t config = (uint32_t)attr->config;
	for (const __typeof__(*KERNEL_EVENTS) *row = KERNEL_EVENTS;; row++)
		if ((row->type == ANY || row->type == attr->type) &&
		    (row->config == ANY || row->config == config) &&
		    !fnmatch(row->name, name, FNM_CASEFOLD))
			return row->kind;
}

struct sentence event_total(struct event_kind kind, uint64_t samples, uint64_t period)
{
	const char *word = event_role(kind)->total_word;
	return word ? sentence_of("%s %s", event_unit(kind)->format(period).text, word)
		    : sentence_of("%s sample%s", units_count(samples).text,
				  samples == 1 ? "" : "s");
}
