#include <math.h>

#include "core/query/time/overhead.h"
#include "core/query/time/timeline.h"
#include "support/timed_records.h"
#include "unit.h"

static struct summary summary_of(struct queries *queries, uint64_t from_ms, uint64_t to_ms)
{
	const struct selection selection = timed_range(from_ms, to_ms);
	struct summary summary;
	summary_query(queries, &selection, &summary);
	return summary;
}

static struct counter_reading reading_of(struct queries *queries, enum metric metric,
					 uint64_t from_ms, uint64_t to_ms)
{
	return counters_read(queries->profile, metric, (struct range){from_ms * MS, to_ms * MS});
}

START_TEST(neighbouring_losses_join_and_ranges_count_those_that_they_touch)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	timed_add(&queries, timed_sample(10, PID, 0));
	timed_lose(&queries, 100, 200, 1, 5);
	timed_lose(&queries, 150, 205, 0, 7);
	timed_lose(&queries, 210, 300, 1, 500);
	timed_lose(&queries, 900, 1000, 1, 11);
	CLEANUP(overhead_deinit) struct overhead overhead;
	const struct selection all = selection_all();
	overhead_query(&queries, &all, &overhead);
	ck_assert_uint_eq(overhead.kept, 1);
	ck_assert_uint_eq(overhead.taken, 524);
	ck_assert_uint_eq(overhead.gaps.count, 3);
	ck_assert_str_eq(gap_text(&overhead.gaps.items[0].gap).text,
			 "0.10 s to 0.30 s on CPU 1: 505 lost");
	/* The ring's 64 KiB, and 505 samples of 384 bytes. */
	ck_assert_str_eq(overhead.gaps.items[0].remedy, "Try -m 256K.");
	ck_assert_uint_eq(summary_of(&queries, 0, 100).lost, 0);
	ck_assert_uint_eq(summary_of(&queries, 250, 260).lost, 505);
	ck_assert_uint_eq(summary_of(&queries, 301, 900).lost, 0);
	ck_assert_uint_eq(summary_of(&queries, 999, UNKNOWN).lost, 11);
}
END_TEST

START_TEST(what_was_not_measured_is_unknown)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	queries.profile->run.counts_loss = false;
	timed_add(&queries, timed_sample(10, PID, 0));
	CLEANUP(overhead_deinit) struct overhead overhead;
	const struct selection all = selection_all();
	overhead_query(&queries, &all, &overhead);
	ck_assert_uint_eq(overhead.summary.lost, UNKNOWN);
	ck_assert_uint_eq(overhead.taken, UNKNOWN);
	ck_assert_uint_eq(overhead.memory_bytes, UNKNOWN);
	ck_assert_int_eq(overhead.summary.cost_source, COST_NOT_KNOWN);
	ck_assert(isnan(overhead.summary.cost_percent) && isnan(overhead.self_percent));
	for (enum metric metric = METRIC_FAULTS; metric < METRIC_COUNT; metric++)
		ck_assert(isnan(overhead.readings[metric].value));
}
END_TEST

START_TEST(throttling_is_time_that_ends_when_the_thread_stops)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_throttle(&queries, RECORD_UNTHROTTLE, 50, 9);
	timed_throttle(&queries, RECORD_THROTTLE, 100, 1);
	timed_throttle(&queries, RECORD_UNTHROTTLE, 140, 1);
	timed_throttle(&queries, RECORD_THROTTLE, 300, 1);
	timed_block(&queries, 303, PID);
	timed_throttle(&queries, RECORD_UNTHROTTLE, 800, 1);
	timed_throttle(&queries, RECORD_THROTTLE, 995, 2);
	timed_status(&queries, 1000, 0, 0);
	ck_assert_uint_eq(summary_of(&queries, 0, UNKNOWN).throttled_ns, 48 * MS);
	ck_assert_uint_eq(summary_of(&queries, 130, 500).throttled_ns, 13 * MS);
	profile_finish(queries.profile);
	ck_assert_uint_eq(summary_of(&queries, 0, UNKNOWN).throttled_ns, 48 * MS);
	ck_assert_uint_eq(summary_of(&queries, 0, UNKNOWN).lost, 0);
}
END_TEST

START_TEST(counters_are_scaled_for_the_time_that_they_were_counted)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	timed_poll(&queries, 1000, "cycles", 1000000, 1000);
	timed_poll(&queries, 1000, "instructions", 2000000, 1000);
	timed_poll(&queries, 1000, "iTLB-load-misses", 0, 0);
	timed_poll(&queries, 2000, "cycles", 1500000, 1500);
	timed_poll(&queries, 2000, "instructions", 2250000, 1250);
	timed_poll(&queries, 2000, "iTLB-load-misses", 300, 100);
	ck_assert_double_eq_tol(reading_of(&queries, METRIC_IPC, 0, 1000).value, 2, 1e-9);
	ck_assert_double_eq_tol(reading_of(&queries, METRIC_IPC, 1000, 2000).value, 1, 1e-9);
	ck_assert_double_eq_tol(reading_of(&queries, METRIC_IPC, 1000, 2000).counted_percent, 25,
				1e-9);
	ck_assert_double_eq_tol(reading_of(&queries, METRIC_ITLB, 1000, 2000).value, 3, 1e-9);
	ck_assert(isnan(reading_of(&queries, METRIC_ITLB, 0, 1000).value));
}
END_TEST

START_TEST(cost_and_cpu_follow_the_range)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	for (uint64_t second = 1; second <= 2; second++) {
		struct record record = timed_record(RECORD_COST, second * 1000, PID);
		record.cost.ns[COST_SAMPLING] = (90 + 10 * second) * MS;
		record.cost.ns[COST_SIDE_BAND] = UNKNOWN;
		timed_add(&queries, record);
		timed_status(&queries, second * 1000, second * 400, second * 100);
	}
	ck_assert_double_eq_tol(summary_of(&queries, 0, 1000).cost_percent, 20, 1e-9);
	ck_assert_double_eq_tol(summary_of(&queries, 1000, 2000).cost_percent, 2, 1e-9);
	const struct summary summary = summary_of(&queries, 0, UNKNOWN);
	ck_assert_int_eq(summary.cost_source, COST_ESTIMATED);
	ck_assert_double_eq_tol(summary.cost_percent, 11, 1e-9);
	ck_assert_double_eq_tol(summary.cpu_percent, 50, 1e-9);
	ck_assert_double_eq_tol(summary.cpu_steps[SUMMARY_STEPS - 1], 50, 1e-3);
}
END_TEST

START_TEST(a_long_run_keeps_exact_totals_in_bounded_memory)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, MIB);
	const uint64_t steps = 20000;
	for (uint64_t step = 1; step <= steps; step++) {
		timed_throttle(&queries, RECORD_THROTTLE, step * 200 - 9, 1);
		timed_throttle(&queries, RECORD_UNTHROTTLE, step * 200 - 5, 1);
		timed_lose(&queries, step * 200 - 1, step * 200, 0, 3);
		timed_poll(&queries, step * 200, "page-faults",
			   step * 20 + (step == steps ? 1000 : 0), step * 200);
	}
	ck_assert_uint_lt(ledger_bytes(&queries.profile->ledger), 200 * KIB);
	ck_assert_uint_eq(summary_of(&queries, 0, UNKNOWN).lost, 3 * steps);
	ck_assert_uint_eq(summary_of(&queries, 0, UNKNOWN).throttled_ns, 4 * steps * MS);
	ck_assert_double_eq_tol(reading_of(&queries, METRIC_FAULTS, 100000, 200000).value, 100,
				0.1);
	ck_assert_double_eq_tol(
		reading_of(&queries, METRIC_FAULTS, (steps - 1) * 200, steps * 200).value, 5100,
		1e-6);
}
END_TEST

START_TEST(the_timeline_loses_no_sample_to_merging)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	for (uint64_t ms = 0; ms < 10000; ms++)
		timed_add(&queries, timed_sample(ms, PID, 0));
	timed_lose(&queries, 9400, 9600, 0, 1);
	history_merge(&queries.profile->history, 200);
	const struct selection all = selection_all();
	CLEANUP(timeline_deinit) struct timeline timeline;
	timeline_query(&queries, &all, 20 * MS, 1000, &timeline);
	uint64_t samples = 0;
	for (size_t index = 0; index < timeline.cells.count; index++) {
		samples += timeline.cells.items[index].weight.samples;
		ck_assert_int_eq(timeline_level(&timeline, index, 4), 4);
		ck_assert_int_eq(timeline.cells.items[index].lossy, index >= 470 && index < 480);
	}
	ck_assert_uint_eq(samples, 10000);
	ck_assert(timeline.cells.items[0].merged && !ARRAY_LAST(&timeline.cells)->merged);
	ck_assert(summary_of(&queries, 5, UNKNOWN).cuts_merged);

	/* Cells that straddle two slices, and a view that starts and ends within one. */
	const struct selection later = timed_range(1015, UNKNOWN);
	CLEANUP(timeline_deinit) struct timeline uneven;
	timeline_query(&queries, &later, 25 * MS, 101, &uneven);
	ARRAY_EACH(cell, &uneven.cells)
		ck_assert_double_eq_tol((double)cell->weight.samples, 25, 1.5);
	ck_assert(!summary_of(&queries, 9950, UNKNOWN).cuts_merged);
}
END_TEST

UNIT_TESTS(neighbouring_losses_join_and_ranges_count_those_that_they_touch,
	   what_was_not_measured_is_unknown, throttling_is_time_that_ends_when_the_thread_stops,
	   counters_are_scaled_for_the_time_that_they_were_counted, cost_and_cpu_follow_the_range,
	   a_long_run_keeps_exact_totals_in_bounded_memory, the_timeline_loses_no_sample_to_merging)
