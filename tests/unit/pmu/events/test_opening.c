/* How events open, and what they fall back to, on machines that a script stands in for. */
#include <stdio.h>

#include "pmu/abilities.h"
#include "support/scripted_kernel.h"
#include "unit.h"

#define ASSERT_HAS(text, part) ck_assert_msg(strstr(text, part), "no '%s' in '%s'", part, text)

/* All that a recording says of its events and notices, or its error, as one text. */
static const char *outcome_with(struct script script, const struct recorder_options *options)
{
	static char text[4096];
	CLEANUP(buffer_deinit) struct buffer said = {0};
	struct error error;
	struct source *source =
		recorder_open_with(script_start(script), SCRIPT_CAPTURES, options, &error);
	if (source) {
		source->stop(source);
		struct record record;
		for (enum source_result result;
		     (result = source->next(source, &record, &error)) != SOURCE_END;) {
			if (result == SOURCE_RECORD && record.kind == RECORD_NOTICE)
				buffer_format(&said, " [%s]", record.notice.text);
			if (result != SOURCE_RECORD || record.kind != RECORD_EVENT)
				continue;
			const struct event_record *event = &record.description;
			for (uint32_t step = 0; step < event->fallback_count; step++)
				buffer_format(&said, "%s %s, ", event->fallbacks[step].tried,
					      event->fallbacks[step].error);
			buffer_format(&said, "%s;", event->name);
		}
		source->close(source);
	}
	snprintf(text, sizeof text, "%s", source ? buffer_text(&said) : error.message);
	script_finish();
	return text;
}

static const char *outcome(struct script script, const char *events)
{
	const struct recorder_options options = script_options(events);
	return outcome_with(script, &options);
}

static struct source *start(struct script script, const struct recorder_options *options)
{
	struct error error;
	struct source *source =
		recorder_open_with(script_start(script), SCRIPT_CAPTURES, options, &error);
	ck_assert_msg(source, "%s", error.message);
	return source;
}

static void finish(struct source *source)
{
	source->close(source);
	script_finish();
}

START_TEST(without_a_pmu_a_timer_takes_over)
{
	const struct script none = {0};
	ck_assert_str_eq(outcome(none, NULL),
			 "cycles:ppp ENOENT, cycles:pp ENOENT, cycles:p ENOENT, "
			 "cycles ENOENT, cpu-clock;");
	ASSERT_HAS(outcome(none, "cycles"), "cpu-clock; [Cycles cannot be sampled");
	ASSERT_HAS(outcome(none, "instructions"), "no such counter (ENOENT)");
	ASSERT_HAS(outcome(none, "cycles:pp"), "no such counter (ENOENT)");
}
END_TEST

START_TEST(precision_steps_down_unless_it_was_spelled_out)
{
	ck_assert_str_eq(outcome((struct script){PMU_INTEL, .most_precise = 3}, NULL),
			 "cycles;cycles:ppp;");
	const struct script intel = {PMU_INTEL, .most_precise = 1};
	ck_assert_str_eq(outcome(intel, NULL),
			 "cycles;cycles:ppp EOPNOTSUPP, cycles:pp EOPNOTSUPP, cycles:p;");
	ASSERT_HAS(outcome(intel, "cycles:pp"), "more precise than this machine allows");
	ASSERT_HAS(outcome((struct script){.pmu = PMU_AMD}, NULL), "cycles:p EOPNOTSUPP, cycles;");
}
END_TEST

START_TEST(precision_comes_back_for_the_next_fallback)
{
	const struct script user = {PMU_INTEL, .most_precise = 2, .unprivileged = true,
				    .paranoid_level = 2};
	ck_assert_str_eq(outcome(user, "cycles:P"),
			 "cycles:ppp EACCES, cycles:pp EACCES, cycles:p EACCES, cycles EACCES, "
			 "cycles:uppp EOPNOTSUPP, cycles:pp; "
			 "[Kernel time is hidden: perf_event_paranoid is 2.]");
}
END_TEST

START_TEST(counters_open_beside_a_precise_event)
{
	const struct recorder_options options = script_options(NULL);
	struct source *source = start((struct script){PMU_INTEL, .most_precise = 3}, &options);
	ck_assert_uint_eq(script_find(0, PERF_TYPE_HARDWARE, 0)->attr.precise_ip, 3);
	ck_assert_uint_eq(script_find(-1, PERF_TYPE_HARDWARE, 0)->attr.precise_ip, 0);
	ck_assert_ptr_nonnull(script_find(-1, PERF_TYPE_HW_CACHE, 0x10004));
	finish(source);
}
END_TEST

START_TEST(a_lone_sampler_of_cycles_keeps_its_counter)
{
	static const struct {
		const char *events;
		bool pinned;
	} CASES[] = {{NULL, true}, {"cycles,cpu-clock", true}, {"cycles,branches", false}};
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		const struct recorder_options options = script_options(CASES[index].events);
		struct source *source = start((struct script){.pmu = PMU_AMD}, &options);
		ck_assert(script_find(0, PERF_TYPE_HARDWARE, 0)->attr.pinned ==
			  CASES[index].pinned);
		ck_assert(!script_find(-1, PERF_TYPE_HARDWARE, 0)->attr.pinned);
		finish(source);
	}
}
END_TEST

START_TEST(only_a_precise_sample_asks_where_its_interrupt_came)
{
	struct recorder_options options = script_options("cycles:P");
	options.call_graph = CALL_GRAPH_DWARF;
	for (unsigned precise = 0; precise < 2; precise++) {
		struct source *source =
			start((struct script){PMU_INTEL, .most_precise = precise}, &options);
		ck_assert(script_find(0, PERF_TYPE_HARDWARE, 0)->attr.exclude_callchain_user ==
			  !precise);
		finish(source);
	}
}
END_TEST

START_TEST(ibs_takes_two_levels_of_cycles_and_no_exclusions)
{
	struct script ibs = {.pmu = PMU_AMD_IBS};
	ck_assert_str_eq(outcome(ibs, NULL), "cycles;cycles:ppp EOPNOTSUPP, cycles:pp;");
	ck_assert_str_eq(
		outcome(ibs, "branches:P"),
		"branches:ppp EOPNOTSUPP, branches:pp ENOENT, branches:p ENOENT, branches;");
	ck_assert_str_eq(outcome(ibs, "ibs_op//"), "ibs_op//;");
	ibs.unprivileged = true;
	ibs.paranoid_level = 2;
	ASSERT_HAS(outcome(ibs, NULL), "cycles:upp EINVAL, cycles:up EINVAL, cycles; [Kernel time");
}
END_TEST

START_TEST(stacks_come_from_plain_cycles_and_addresses_from_precise_ones)
{
	static const enum script_pmu PMUS[] = {PMU_INTEL, PMU_AMD_IBS, PMU_HYBRID};
	const uint64_t stacks =
		PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	for (size_t index = 0; index < 2 * COUNT_OF(PMUS); index++) {
		struct recorder_options options = script_options(NULL);
		options.call_graph = index % 2 ? CALL_GRAPH_DWARF : CALL_GRAPH_FP;
		options.off_cpu = true;
		struct source *source =
			start((struct script){PMUS[index / 2], .most_precise = 2}, &options);
		const uint64_t config =
			PMUS[index / 2] == PMU_HYBRID ? (uint64_t)TYPE_ATOM << 32 : 0;
		const struct perf_event_attr *plain =
			&script_find_precise(2, PERF_TYPE_HARDWARE, config, false)->attr;
		const struct perf_event_attr *exact =
			&script_find_precise(2, PERF_TYPE_HARDWARE, config, true)->attr;
		ck_assert(plain->pinned && plain->sample_type & PERF_SAMPLE_CALLCHAIN);
		ck_assert(!plain->sample_stack_user == (options.call_graph == CALL_GRAPH_FP));
		ck_assert(!exact->pinned && !(exact->sample_type & stacks) &&
			  !exact->sample_stack_user);
		ck_assert(exact->sample_type & PERF_SAMPLE_CODE_PAGE_SIZE);
		ck_assert_uint_eq(exact->sample_freq, plain->sample_freq);
		struct record record;
		for (uint32_t event = 0; event < 3; event++) {
			ck_assert(script_next(source, RECORD_EVENT, &record));
			ck_assert(record.description.period_from_switches == (event == 1));
			ck_assert_int_eq(record.description.kind.unit,
					 event == 1 ? UNIT_NS : UNIT_CYCLES);
			ck_assert(record.description.lends_addresses == (event == 2));
		}
		finish(source);
	}
}
END_TEST

START_TEST(one_event_does_where_a_second_would_add_nothing)
{
	const struct script intel = {PMU_INTEL, .most_precise = 3};
	struct recorder_options options = script_options(NULL);
	options.call_graph = CALL_GRAPH_NONE;
	ck_assert_str_eq(outcome_with(intel, &options), "cycles:ppp;");
	ck_assert_str_eq(outcome(intel, "cycles:P"), "cycles:ppp;");
	ck_assert_str_eq(outcome((struct script){.pmu = PMU_BIG_LITTLE}, NULL), "cycles:ppp;");
}
END_TEST

START_TEST(no_two_events_take_turns_on_ibs)
{
	const struct script ibs = {.pmu = PMU_AMD_IBS};
	static const struct {
		const char *events;
		enum call_graph call_graph;
	} CASES[] = {{NULL, CALL_GRAPH_DWARF},
		     {NULL, CALL_GRAPH_NONE},
		     {"cycles:P,ibs_op//", CALL_GRAPH_FP},
		     {"ibs_op//,cycles:P", CALL_GRAPH_FP}};
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		struct recorder_options options = script_options(CASES[index].events);
		options.call_graph = CASES[index].call_graph;
		options.data_page_size = true;
		struct source *source = start(ibs, &options);
		ck_assert(script_running_share(script_find(1, PERF_TYPE_HARDWARE, 0), 1) == 1);
		ck_assert(script_running_share(script_find(1, TYPE_IBS, 0), 1) == 1);
		struct record record;
		ck_assert(script_next(source, RECORD_EVENT, &record) &&
			  script_next(source, RECORD_EVENT, &record));
		ck_assert(record.description.lends_addresses == !options.events);
		finish(source);
	}
	ASSERT_HAS(outcome(ibs, "cycles:P,cycles:p"), "cycles:pp EBUSY, cycles;cycles:p;");
	ASSERT_HAS(outcome(ibs, "cycles:pp,ibs_op//"), "both need IBS");
}
END_TEST

START_TEST(counters_follow_a_thread_onto_every_cluster)
{
	const struct recorder_options options = script_options(NULL);
	for (unsigned version = 601; version <= 612; version += 11) {
		struct source *source =
			start((struct script){PMU_BIG_LITTLE, .version = version}, &options);
		for (int cpu = 0; cpu < SCRIPT_CPUS; cpu++) {
			const uint32_t type = cpu < 2 ? TYPE_BIG : TYPE_LITTLE;
			ck_assert_ptr_nonnull(script_find(cpu, PERF_TYPE_HARDWARE, 0));
			ck_assert(script_running_share(script_find(-1, type, 0x11), cpu) == 1);
			ck_assert(script_running_share(script_find(-1, type, 0x08), cpu) == 1);
			/* This one has no name in sysfs. */
			const uint64_t data_misses = (uint64_t)type << 32 | 0x10003;
			ck_assert(!script_find(-1, PERF_TYPE_HW_CACHE, data_misses) ==
				  (version < 606));
		}
		ck_assert_ptr_null(script_find(-1, PERF_TYPE_HARDWARE, 0));
		script_find(-1, TYPE_BIG, 0x08)->value = 700;
		script_find(-1, TYPE_LITTLE, 0x08)->value = 30;
		struct record record;
		while (script_next(source, RECORD_READ, &record) && record.read.value != 730)
			continue;
		ck_assert_str_eq(record.read.name, "instructions");
		ck_assert_uint_eq(record.read.running_ns, record.read.enabled_ns);
		finish(source);
	}
}
END_TEST

START_TEST(precision_that_is_ignored_is_no_refusal)
{
	ck_assert_str_eq(outcome((struct script){.pmu = PMU_ARM}, NULL), "cycles:ppp;");
	ck_assert_str_eq(outcome((struct script){0}, "cpu-clock:P,task-clock:pp"),
			 "cpu-clock;task-clock:pp;");
	ASSERT_HAS(outcome((struct script){.pmu = PMU_APPLE}, NULL),
		   "cycles EOPNOTSUPP, cycles:ppp;");
}
END_TEST

START_TEST(a_hybrid_cpu_has_one_event_with_two_encodings)
{
	const struct script hybrid = {PMU_HYBRID, .most_precise = 3};
	ck_assert_str_eq(outcome(hybrid, "cycles:P,r12"), "cycles:ppp;r12;");
	ASSERT_HAS(outcome(hybrid, "bus-cycles"), "bus-cycles; [Only some kinds of core");
	ASSERT_HAS(outcome(hybrid, "cpu_atom/cycles/"), "Only some kinds of core");

	const struct recorder_options options = script_options("{cycles,r12}");
	struct source *source = start(hybrid, &options);
	for (int cpu = 0; cpu < SCRIPT_CPUS; cpu++) {
		const uint64_t type = cpu < 2 ? PERF_TYPE_RAW : TYPE_ATOM;
		struct script_event *cycles = script_find(cpu, PERF_TYPE_HARDWARE, type << 32);
		ck_assert_ptr_nonnull(cycles);
		ck_assert_int_eq(script_find(cpu, (uint32_t)type, 0x12)->leader,
				 cycles->descriptor);
		script_emit(cycles, record_of(RECORD_SAMPLE, 0));
	}
	struct record record;
	for (int cpu = 0; cpu < SCRIPT_CPUS; cpu++)
		ck_assert(script_next(source, RECORD_SAMPLE, &record) && record.event == 0);
	finish(source);
}
END_TEST

START_TEST(each_lack_of_privilege_names_its_remedy)
{
	struct script user = {.unprivileged = true, .paranoid_level = 2};
	ASSERT_HAS(outcome(user, NULL), "cycles:u ENOENT, cpu-clock; [Kernel time is hidden");
	ck_assert_str_eq(outcome(user, "cpu-clock:u"), "cpu-clock:u;");
	ASSERT_HAS(outcome(user, "cpu-clock:k"), "perf_event_paranoid=1");
	struct recorder_options options = script_options(NULL);
	options.off_cpu = true;
	ASSERT_HAS(outcome_with(user, &options), "as --off-cpu does: perf_event_paranoid is 2");
	options.target = (struct target){.kind = TARGET_CPUS};
	ASSERT_HAS(outcome_with(user, &options), "perf_event_paranoid=0");
	user.paranoid_level = 3;
	ASSERT_HAS(outcome(user, NULL), "admits only CAP_SYS_ADMIN");
}
END_TEST

START_TEST(a_rate_above_the_limit_is_lowered_to_it)
{
	struct recorder_options options = script_options("cpu-clock");
	options.frequency_hz = 50000;
	ASSERT_HAS(outcome_with((struct script){0}, &options),
		   "cpu-clock EINVAL, cpu-clock; [The rate is 20,000 Hz");
	options.frequency_hz = FREQUENCY_MAX;
	ck_assert_str_eq(outcome_with((struct script){0}, &options), "cpu-clock;");
}
END_TEST

START_TEST(an_old_kernel_loses_only_what_it_lacks)
{
	struct recorder_options options = script_options("cpu-clock");
	ck_assert_str_eq(outcome_with((struct script){.version = 515}, &options),
			 "cpu-clock EINVAL, cpu-clock;");
	const struct script old = {.version = 510};
	ASSERT_HAS(outcome_with(old, &options),
		   "cpu-clock EINVAL, cpu-clock EINVAL, cpu-clock EINVAL, "
		   "cpu-clock; [Code page sizes are off");
	options.code_page_size = TRISTATE_ON;
	ASSERT_HAS(outcome_with(old, &options), "cannot report code page sizes");
	options.code_page_size = TRISTATE_DEFAULT;
	options.data_page_size = true;
	ASSERT_HAS(outcome_with(old, &options), "cannot report data page sizes");
	options.data_page_size = false;
	options.no_inherit = true;
	ASSERT_HAS(outcome_with(old, &options), "needs Linux 5.13");
}
END_TEST

START_TEST(data_pages_use_the_best_memory_event)
{
	struct recorder_options options = script_options(NULL);
	options.data_page_size = true;
	ASSERT_HAS(outcome_with((struct script){PMU_INTEL, .most_precise = 3}, &options),
		   ";mem-loads:pp;");
	ASSERT_HAS(outcome_with((struct script){.pmu = PMU_AMD_IBS}, &options), ";ibs_op//;");
	ASSERT_HAS(outcome_with((struct script){.pmu = PMU_INTEL}, &options), ";minor-faults;");
	options.events = "page-faults";
	ck_assert_str_eq(outcome_with((struct script){0}, &options), "page-faults;");
}
END_TEST

START_TEST(limits_give_a_smaller_ring_or_a_remedy)
{
	ck_assert_str_eq(outcome((struct script){.locked_limit_bytes = 600 * KIB}, "cpu-clock"),
			 "cpu-clock;");
	ASSERT_HAS(outcome((struct script){.locked_limit_bytes = KIB}, "cpu-clock"), "ulimit -l");
	for (size_t limit = 2; limit < 2 * SCRIPT_CPUS + 4; limit++)
		ASSERT_HAS(outcome((struct script){.descriptor_limit = limit}, "cpu-clock"),
			   "ulimit -n");
}
END_TEST

START_TEST(cpu_targets_open_on_their_cpus_alone)
{
	struct recorder_options options = script_options("cpu-clock");
	options.target = (struct target){.kind = TARGET_CPUS, .cpus = "1,3"};
	struct source *source = start((struct script){0}, &options);
	for (int cpu = 0; cpu < SCRIPT_CPUS; cpu++) {
		const struct script_event *clock = script_find(cpu, PERF_TYPE_SOFTWARE, 0);
		ck_assert(cpu % 2 ? clock && clock->tid == -1 && !clock->attr.inherit : !clock);
		ck_assert(script_tracker(cpu)->attr.mmap2 &&
			  !script_tracker(cpu)->attr.context_switch);
	}
	struct record record;
	ck_assert(script_next(source, RECORD_RUN, &record) && record.run.system_wide);
	ck_assert_str_eq(record.run.target, "CPUs 1,3");
	finish(source);

	options.target = (struct target){.kind = TARGET_CPUS, .cgroup = "web"};
	source = start((struct script){0}, &options);
	const struct script_event *clock = script_find(2, PERF_TYPE_SOFTWARE, 0);
	ck_assert(clock->flags == PERF_FLAG_PID_CGROUP && clock->tid > 2);
	finish(source);

	options.target.cgroup = "absent";
	ASSERT_HAS(outcome_with((struct script){0}, &options), "no such cgroup: absent");
	options.target = (struct target){.kind = TARGET_CPUS, .cpus = "4"};
	ASSERT_HAS(outcome_with((struct script){0}, &options), "CPU 4 is not online");
}
END_TEST

START_TEST(the_doctor_sees_what_a_recording_would)
{
	struct abilities can =
		abilities_probe(script_start((struct script){PMU_HYBRID, .most_precise = 2}));
	ck_assert(can.samples_cycles && can.precision == 2 && can.core_kinds == 2 &&
		  can.memory_events);
	ck_assert(can.kernel_time && can.whole_cpus && can.ring_bytes == can.wanted_ring_bytes);
	script_finish();
	can = abilities_probe(script_start((struct script){.version = 510,
							   .unprivileged = true,
							   .paranoid_level = 1,
							   .locked_limit_bytes = 3 * MIB}));
	ck_assert(can.kernel_time && !can.whole_cpus && !can.samples_cycles && !can.page_sizes);
	ck_assert_uint_eq(can.ring_bytes, 512 * KIB);
	script_finish();
}
END_TEST

UNIT_TESTS(without_a_pmu_a_timer_takes_over, precision_steps_down_unless_it_was_spelled_out,
	   precision_comes_back_for_the_next_fallback, counters_open_beside_a_precise_event,
	   a_lone_sampler_of_cycles_keeps_its_counter,
	   only_a_precise_sample_asks_where_its_interrupt_came,
	   ibs_takes_two_levels_of_cycles_and_no_exclusions,
	   stacks_come_from_plain_cycles_and_addresses_from_precise_ones,
	   one_event_does_where_a_second_would_add_nothing, no_two_events_take_turns_on_ibs,
	   counters_follow_a_thread_onto_every_cluster, precision_that_is_ignored_is_no_refusal,
	   a_hybrid_cpu_has_one_event_with_two_encodings, each_lack_of_privilege_names_its_remedy,
	   a_rate_above_the_limit_is_lowered_to_it, an_old_kernel_loses_only_what_it_lacks,
	   data_pages_use_the_best_memory_event, limits_give_a_smaller_ring_or_a_remedy,
	   cpu_targets_open_on_their_cpus_alone, the_doctor_sees_what_a_recording_would)
