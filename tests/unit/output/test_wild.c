/* A damaged recording can hold any numbers. Every report and view must still come out. */
#include <stdio.h>

#include "cli/views.h"
#include "support/scene.h"
#include "support/timed_records.h"
#include "unit.h"

enum {
	SEEDS = 16,
	RECORDS = 300
};

static uint64_t wild(uint64_t *seed)
{
	const uint64_t bits = unit_random(seed) << 32 ^ unit_random(seed);
	const uint64_t choices[] = {0,    bits % 1000, bits % NS_PER_S,
				    bits, UNKNOWN,     UNKNOWN - bits % 9};
	return choices[unit_random(seed) % COUNT_OF(choices)];
}

static struct record wild_record(uint64_t *seed, uint64_t ms)
{
	static const enum record_kind KINDS[] = {
		RECORD_SAMPLE,     RECORD_SWITCH,       RECORD_SWITCH, RECORD_THROTTLE,
		RECORD_UNTHROTTLE, RECORD_LOSS,         RECORD_READ,   RECORD_STATUS,
		RECORD_COST,       RECORD_THREAD_STATE, RECORD_FORK,   RECORD_EXIT};
	static const char *const COUNTERS[] = {"task-clock", "cycles", "instructions",
					       "page-faults"};
	const enum record_kind kind = KINDS[unit_random(seed) % COUNT_OF(KINDS)];
	const int32_t tid = PID + (int32_t)(unit_random(seed) % 6);
	const uint64_t bits = unit_random(seed);
	struct record record = kind == RECORD_SAMPLE ? timed_sample(ms, tid, bits % 4)
						     : timed_record(kind, ms, tid);
	record.cpu = (int32_t)(bits >> 8 & 3) - 1;
	if (kind == RECORD_SAMPLE) {
		record.event = bits >> 4 & 1;
		record.sample.period = wild(seed);
	} else if (kind == RECORD_SWITCH) {
		record.context_switch =
			(struct switch_record){.out = bits & 1, .preempted = bits & 2};
	} else if (kind == RECORD_LOSS) {
		record.loss = (struct loss_record){bits % 3, wild(seed), START_NS + wild(seed),
						   START_NS + wild(seed), false};
	} else if (kind == RECORD_READ) {
		record.read = (struct read_record){COUNTERS[bits % 4], wild(seed), wild(seed),
						   wild(seed), bits & 4};
	} else if (kind == RECORD_STATUS) {
		record.status = (struct status_record){.target_user_ns = wild(seed),
						       .target_system_ns = wild(seed),
						       .self_ns = wild(seed)};
	} else if (kind == RECORD_COST) {
		record.cost =
			(struct cost_record){.count = {wild(seed)}, .ns = {wild(seed), wild(seed)}};
	}
	return record;
}

static void check_reports(struct queries *queries, FILE *json_parser)
{
	static const char *const VIEWS[] = {"timeline", "threads", "overhead", "findings"};
	for (size_t index = 0; index < 3 * COUNT_OF(VIEWS); index++) {
		const struct report report = {.sections = views_section,
					      .queries = queries,
					      .selection = selection_all(),
					      .format = index % 3,
					      .view = views_find(VIEWS[index / 3]).section,
					      .row_limit = 30,
					      .columns = 80};
		struct stream stream = {0};
		ck_assert(report_write(&report, &stream, &(struct error){0}));
		CLEANUP(buffer_deinit) struct buffer out = stream.text;
		ck_assert_msg(!strstr(buffer_text(&out), "nan") &&
				      !strstr(buffer_text(&out), "inf "),
			      "%.1500s", buffer_text(&out));
		if (report.format == REPORT_JSON)
			fwrite(buffer_text(&out), 1, out.count + 1, json_parser);
	}
}

START_TEST(any_numbers_give_reports_and_screens)
{
	/* It takes documents that each end with a NUL, and fails unless all are JSON. */
	FILE *json_parser = popen("python3 -c 'import json, sys; "
				  "assert [json.loads(text) for text in "
				  "sys.stdin.buffer.read().split(bytes(1))[:-1]]'",
				  "w");
	for (uint64_t round = 1; round <= SEEDS; round++) {
		uint64_t seed = round;
		CLEANUP(scene_deinit) struct scene scene = {.queries = timed_start(round & 1, 0)};
		scene.profile = scene.queries.profile;
		for (uint64_t index = 0; index < RECORDS; index++) {
			struct record record = wild_record(&seed, index * 7);
			if (round > SEEDS / 2 && unit_random(&seed) % 50 == 0)
				record.time_ns = wild(&seed);
			timed_add(&scene.queries, record);
		}
		profile_finish(scene.profile);
		check_reports(&scene.queries, json_parser);
		scene_open(&scene, (struct ui_options){.ascii = false}, 80, 24);
		scene_press(&scene, "4<End><PgUp>--<Enter><Down><Enter>n<End>fe5gs<Esc>76<End>");
		ASSERT_SHOWS(&scene, "[6 Overhead]");
	}
	ck_assert_int_eq(pclose(json_parser), 0);
}
END_TEST

UNIT_TESTS(any_numbers_give_reports_and_screens)
