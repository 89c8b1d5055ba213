/* An event's role and unit are decided by its source, and recordings keep them. */
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/formats/ptop/writer.h"
#include "core/formats/reader.h"
#include "unit.h"

#define ON_CORE_KIND(pmu, config) ((uint64_t)(pmu) << 32 | (config))

static void expect_kind(struct event_kind kind, enum event_role role, const char *unit)
{
	ck_assert_int_eq(kind.role, role);
	ck_assert_pstr_eq(event_unit(kind)->name, unit);
}

START_TEST(the_kernels_events_are_classified_by_encoding)
{
	static const struct {
		uint32_t type;
		enum event_role role;
		uint64_t config;
		const char *name;
		const char *unit;
	} CASES[] = {
		{PERF_TYPE_SOFTWARE, ROLE_TIMER, PERF_COUNT_SW_CPU_CLOCK, "renamed", "ns"},
		{PERF_TYPE_SOFTWARE, ROLE_TIMER, PERF_COUNT_SW_TASK_CLOCK, "task-clock:u", "ns"},
		{PERF_TYPE_SOFTWARE, ROLE_FAULT_BEGIN, PERF_COUNT_SW_PAGE_FAULTS, "faults",
		 "events"},
		{PERF_TYPE_SOFTWARE, ROLE_FAULT_END, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "cpu-clock",
		 "events"},
		{PERF_TYPE_SOFTWARE, ROLE_KERNEL_EVENT, PERF_COUNT_SW_CONTEXT_SWITCHES, "off-cpu",
		 "events"},
		{PERF_TYPE_SOFTWARE, ROLE_KERNEL_EVENT, PERF_COUNT_SW_BPF_OUTPUT, "offcpu-time",
		 "ns"},
		{PERF_TYPE_TRACEPOINT, ROLE_KERNEL_EVENT, 0, "sched:sched_switch", "events"},
		{PERF_TYPE_TRACEPOINT, ROLE_KERNEL_EVENT, 1, "sched:sched_stat_runtime", "ns"},
		{PERF_TYPE_BREAKPOINT, ROLE_BREAKPOINT, 0, "mem:0x1000", "events"},
		{PERF_TYPE_HARDWARE, ROLE_COUNTER, ON_CORE_KIND(8, PERF_COUNT_HW_CPU_CYCLES), "",
		 "cycles"},
		{PERF_TYPE_HARDWARE, ROLE_COUNTER, PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles",
		 "cycles"},
		{PERF_TYPE_HARDWARE, ROLE_COUNTER, PERF_COUNT_HW_INSTRUCTIONS, "instructions",
		 "events"},
		{PERF_TYPE_HW_CACHE, ROLE_PMU_EVENT, 0, "L1-dcache-loads", "events"},
		{PERF_TYPE_RAW, ROLE_PMU_EVENT, 0x3c, "cpu/cpu-cycles/", "cycles"},
		{PERF_TYPE_RAW, ROLE_PMU_EVENT, 0x1cd, "samples", "events"},
		{PERF_TYPE_MAX + 3, ROLE_OTHER_PMU, 0x11, "armv8_pmuv3_0/CPU_CYCLES/", "cycles"},
		{UINT32_MAX, ROLE_OTHER_PMU, UINT64_MAX, "", "events"},
	};
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		const struct perf_event_attr attr = {.type = CASES[index].type,
						     .config = CASES[index].config};
		expect_kind(event_kind_of(&attr, CASES[index].name), CASES[index].role,
			    CASES[index].unit);
	}
}
END_TEST

START_TEST(totals_are_shown_in_the_events_terms)
{
	const struct event_kind timer = {ROLE_TIMER, UNIT_NS};
	const struct event_kind wait = {ROLE_WAIT, UNIT_NS};
	ck_assert(!strcmp(event_total(timer, 1, NS_PER_MS).text, "1 sample"));
	ck_assert(!strcmp(event_total(timer, 1200, NS_PER_S).text, "1,200 samples"));
	ck_assert(!strcmp(event_total(wait, 3, 250 * NS_PER_MS).text, "250 ms blocked"));
	for (enum event_unit unit = 0; unit < UNIT_COUNT; unit++) {
		const struct unit_traits *traits = event_unit((struct event_kind){.unit = unit});
		ck_assert(traits->pprof_name && traits->format && traits->folded_step);
	}
}
END_TEST

/* Its texts are not valid afterwards. */
static struct event_record through_a_file(struct event_record given)
{
	const int file = memfd_create("recording", 0);
	AUTO_FREE char *path = memory_format("/proc/self/fd/%d", file);
	struct error error;
	struct sink *sink = writer_open(&(struct writer_options){.path = path}, &error);
	ck_assert_msg(sink, "%s", error.message);
	struct record record = record_of(RECORD_EVENT, 0);
	record.event = 0;
	record.description = given;
	ck_assert(sink->write(sink, &record, &error) && sink->close(sink, &error));
	struct source *source = reader_open(path, &error);
	ck_assert_msg(source, "%s", error.message);
	do
		ck_assert_int_eq(source->next(source, &record, &error), SOURCE_RECORD);
	while (record.kind != RECORD_EVENT);
	source->close(source);
	close(file);
	return record.description;
}

START_TEST(a_recording_keeps_what_its_source_decided)
{
	const struct perf_event_attr switches = {.type = PERF_TYPE_SOFTWARE,
						 .config = PERF_COUNT_SW_CONTEXT_SWITCHES};
	struct event_record event = {
		.name = "off-cpu", .kind = {ROLE_KERNEL_EVENT, UNIT_EVENTS}, .attr = switches};
	expect_kind(through_a_file(event).kind, ROLE_KERNEL_EVENT, "events");
	event = (struct event_record){.name = "any", .kind = {ROLE_IMPORTED}, .decimals = 4};
	event = through_a_file(event);
	expect_kind(event.kind, ROLE_IMPORTED, NULL);
	ck_assert_uint_eq(event.decimals, 4);
}
END_TEST

START_TEST(events_of_the_first_release_are_classified_as_they_are_read)
{
	struct event_record event = {
		.name = "off-cpu",
		.attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES}};
	expect_kind(through_a_file(event).kind, ROLE_WAIT, "ns");
	event = (struct event_record){.name = "cpu-clock", .attr.type = PERF_TYPE_SOFTWARE};
	expect_kind(through_a_file(event).kind, ROLE_TIMER, "ns");
	event = through_a_file((struct event_record){
		.name = "samples",
		.attr = {.type = PERF_TYPE_RAW,
			 .config = 3,
			 .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN}});
	expect_kind(event.kind, ROLE_IMPORTED, NULL);
	ck_assert_uint_eq(event.decimals, 3);
}
END_TEST

UNIT_TESTS(the_kernels_events_are_classified_by_encoding, totals_are_shown_in_the_events_terms,
	   a_recording_keeps_what_its_source_decided,
	   events_of_the_first_release_are_classified_as_they_are_read)
