#include "support/scripted_kernel.h"
#include "unit.h"

static struct event resolve(const struct kernel *kernel, const char *text)
{
	struct event event;
	ck_assert_msg(event_resolve_one(kernel, text, &event), "%s did not resolve", text);
	return event;
}

START_TEST(names_give_the_kernels_numbers)
{
	static const struct {
		const char *text;
		uint32_t type;
		uint64_t config;
		uint64_t config1;
	} CASES[] = {
		{"cycles", 0, 0, 0},
		{"branch-instructions:u", 0, 4, 0},
		{"cs", 1, 3, 0},
		{"L1-dcache-load-misses", 3, 0x10000, 0},
		{"llc-stores", 3, 0x102, 0},
		{"iTLB-load-misses:pp", 3, 0x10004, 0},
		{"r1a8", 4, 0x1a8, 0},
		{"cpu/event=0x1c2,umask=3,inv/k", 4, 0x1008003c2, 0},
		{"cpu/config=77,config1=0x10/", 4, 77, 16},
		{"cpu/mem-loads,ldlat=30/P", 4, 0x1cd, 30},
		{"mem-loads:p", 4, 0x1cd, 3},
		{"sched:sched_switch", 2, 301, 0},
		{"sched:sched_wakeup:k", 2, 302, 0},
	};
	const struct kernel *kernel = script_start((struct script){.pmu = PMU_INTEL});
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		const struct event event = resolve(kernel, CASES[index].text);
		const struct perf_event_attr attr = event_attr(&event, 0);
		ck_assert_msg(attr.type == CASES[index].type &&
				      attr.config == CASES[index].config &&
				      attr.config1 == CASES[index].config1,
			      "%s gave %u, %llx", CASES[index].text, attr.type, attr.config);
	}
	script_finish();
}
END_TEST

START_TEST(groups_terms_and_wildcards_apply_to_each_event)
{
	const struct kernel *kernel = script_start((struct script){.pmu = PMU_INTEL});
	event_list events = {0};
	struct error error;
	ck_assert(event_resolve(
		kernel, "{cycles:pp, cpu/event=1,period=500/}:u,faults/freq=7,name=f/k,sched:*",
		&events, &error));
	ck_assert_uint_eq(events.count, 5);
	const struct event *all = events.items;
	ck_assert(!all[0].member && all[1].member && !all[2].member);
	ck_assert(all[0].attr.exclude_kernel && all[1].attr.exclude_kernel &&
		  all[2].attr.exclude_user);
	ck_assert(all[1].attr.sample_period == 500 && !all[1].attr.freq);
	ck_assert(all[2].attr.sample_freq == 7 && all[2].attr.freq);
	const char *const labels[] = {"cycles:upp", "cpu/event=1,period=500/u", "f",
				      "sched:sched_switch", "sched:sched_wakeup"};
	for (size_t index = 0; index < COUNT_OF(labels); index++) {
		const struct sentence label = event_label(&all[index], false);
		ck_assert_str_eq(label.text, labels[index]);
	}
	ARRAY_FREE(&events);
	script_finish();
}
END_TEST

START_TEST(mistakes_are_usage_errors_that_point_the_way)
{
	static const char *const CASES[][2] = {
		{"cyclse", "Did you mean 'cycles'?"},
		{"sched:sched_swich", "Did you mean 'sched:sched_switch'?"},
		{"cpu/umsak=1/", "Did you mean 'umask'?"},
		{"zzzzzzzzzz", "ptop list"},
		{"cycles:x", "unknown event modifier"},
		{"cycles:pppp", "up to ppp"},
		{"cpu/umask=256/", "does not fit"},
		{"cpu/event=many/", "needs a number"},
		{"cpu/event=1", "closing /"},
		{"{cycles,faults", "one { and one }"},
		{"cycles}", "unexpected '}'"},
		{"cycles,,faults", "no name"},
	};
	const struct kernel *kernel = script_start((struct script){.pmu = PMU_INTEL});
	for (size_t index = 0; index < COUNT_OF(CASES); index++) {
		event_list events = {0};
		struct error error = {0};
		ck_assert(!event_resolve(kernel, CASES[index][0], &events, &error));
		ck_assert_msg(error.usage && strstr(error.message, CASES[index][1]), "%s: %s",
			      CASES[index][0], error.message);
		ARRAY_FREE(&events);
	}
	script_finish();
}
END_TEST

START_TEST(any_text_parses_or_is_explained)
{
	static const char *const PIECES[] = {"cycles", "cpu", "/", "/", ",", ":", "{",   "}",
					     "u",      "pp",  "=", "1", " ", "r", "\xff"};
	uint64_t seed = 1;
	size_t parsed = 0;
	for (int round = 0; round < 20000; round++) {
		CLEANUP(buffer_deinit) struct buffer text = {0};
		for (uint64_t count = unit_random(&seed) % (round % 100 ? 9 : 300); count; count--)
			buffer_append_text(&text, PIECES[unit_random(&seed) % COUNT_OF(PIECES)]);
		event_phrases phrases = {0};
		struct error error = {0};
		const bool good = syntax_parse(buffer_text(&text), &phrases, &error);
		if (good ? !phrases.count || phrases.items[0].member || !phrases.items[0].name[0]
			 : !error.usage || !error.message[0])
			ck_abort_msg("%s", buffer_text(&text));
		parsed += good;
		ARRAY_FREE(&phrases);
	}
	ck_assert_uint_gt(parsed, 1000);
}
END_TEST

START_TEST(cpu_lists_are_checked)
{
	cpu_set_t cpus;
	ck_assert(sysfs_parse_cpus("0-2,8\n", &cpus));
	ck_assert(CPU_COUNT(&cpus) == 4 && CPU_ISSET(8, &cpus));
	const char *const wrong[] = {"", "3-1", "a", "1,,2", "-1", "2-", "0-99999999999"};
	for (size_t index = 0; index < COUNT_OF(wrong); index++)
		ck_assert_msg(!sysfs_parse_cpus(wrong[index], &cpus), "%s", wrong[index]);
}
END_TEST

UNIT_TESTS(names_give_the_kernels_numbers, groups_terms_and_wildcards_apply_to_each_event,
	   mistakes_are_usage_errors_that_point_the_way, any_text_parses_or_is_explained,
	   cpu_lists_are_checked)
