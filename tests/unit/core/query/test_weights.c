/* The figures above and beside a view weigh the run as the view does. */
#include "cli/views.h"
#include "core/query/findings/findings.h"
#include "core/query/stacks/functions.h"
#include "core/query/summary.h"
#include "core/query/time/threads.h"
#include "output/export/exports.h"
#include "support/timed_records.h"
#include "unit.h"

enum {
	COLUMNS = 50
};

static void add_weighted(struct queries *queries, uint64_t ms, uint64_t period, enum stack_end end,
			 uint64_t page_bytes)
{
	struct record sample = timed_sample(ms, PID, 0);
	sample.sample.period = period;
	sample.sample.end = end;
	sample.sample.code_page_bytes = page_bytes;
	timed_add(queries, sample);
}

static void assert_reports(struct queries *queries, enum report_format format, const char *words)
{
	const struct report report = {.sections = views_section,
				      .queries = queries,
				      .selection = selection_all(),
				      .format = format,
				      .row_limit = 30,
				      .columns = 400};
	struct stream stream = {0};
	ck_assert(report_write(&report, &stream, &(struct error){0}));
	CLEANUP(buffer_deinit) struct buffer out = stream.text;
	ck_assert_msg(strstr(buffer_text(&out), words), "no %s in %.1500s", words,
		      buffer_text(&out));
}

START_TEST(one_heavy_broken_stack_counts_for_its_period)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	for (uint64_t ms = 0; ms < 730; ms++)
		add_weighted(&queries, ms, MS, STACK_COMPLETE, 4 * KIB);
	add_weighted(&queries, 730, 270 * MS, STACK_BROKEN, 4 * KIB);
	assert_reports(&queries, REPORT_TEXT, "stacks 73.0 % whole");
	assert_reports(&queries, REPORT_TEXT, "27 % do not reach");
	assert_reports(&queries, REPORT_JSON, "\"broken_percent\": 27");
	assert_reports(&queries, REPORT_JSON, "\"broken\": 1,");

	struct record unsampled = timed_sample(731, PID, 0);
	unsampled.sample = (struct sample_record){.ip = UNSAMPLED_ADDRESS, .period = 1000 * MS};
	timed_add(&queries, unsampled);
	assert_reports(&queries, REPORT_JSON, "\"whole_percent\": 73");
	assert_reports(&queries, REPORT_JSON, "\"broken_percent\": 13.5");
}
END_TEST

START_TEST(folded_stacks_count_unsampled_time_in_samples)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	for (uint64_t ms = 0; ms < 7; ms++)
		add_weighted(&queries, ms, MS, STACK_COMPLETE, 0);
	struct record unsampled = timed_sample(7, PID, 0);
	unsampled.sample = (struct sample_record){.ip = UNSAMPLED_ADDRESS, .period = 3 * MS - 9};
	timed_add(&queries, unsampled);
	const struct selection all = selection_all();
	struct stream out = {0};
	ck_assert(folded_write(&queries, &all, &out, &(struct error){0}));
	const char *text = buffer_text(&out.text);
	ck_assert_msg(strstr(text, ";[unsampled] 3\n") && strstr(text, " 7\n"), "%s", text);
	buffer_deinit(&out.text);
}
END_TEST

START_TEST(a_functions_page_size_is_the_one_with_most_weight)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	for (uint64_t ms = 0; ms < 9; ms++)
		add_weighted(&queries, ms, MS, STACK_COMPLETE, 4 * KIB);
	add_weighted(&queries, 9, 20 * MS, STACK_COMPLETE, 2 * MIB);
	const struct selection all = selection_all();
	CLEANUP(function_table_deinit) struct function_table table;
	functions_query(&queries, &all, &table);
	ck_assert_uint_eq(table.rows.items[0].page_bytes, 2 * MIB);
}
END_TEST

START_TEST(only_all_is_100_percent_and_only_none_is_0)
{
	ck_assert_str_eq(units_part(100, 0).text, "100 %");
	ck_assert_str_eq(units_part(99.6, 0).text, "99 %");
	ck_assert_str_eq(units_part(0.4, 0).text, "<1 %");
	ck_assert_str_eq(units_part(0.02, 1).text, "<0.1 %");
	ck_assert_str_eq(units_part(0, 1).text, "0.0 %");
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	add_weighted(&queries, 0, 9999 * MS, STACK_COMPLETE, 0);
	add_weighted(&queries, 1, MS, STACK_TRUNCATED, 0);
	assert_reports(&queries, REPORT_TEXT, "stacks 99.9 % whole");
}
END_TEST

/* For 5 s from `from_ms`, in rounds far shorter than a cell. Shares are of 25 ms. */
static void add_rounds(struct queries *queries, uint64_t from_ms, uint64_t running_ms,
		       uint64_t preempted_ms)
{
	for (uint64_t ms = from_ms; ms < from_ms + 5000; ms += 25) {
		timed_run(queries, ms, PID);
		if (preempted_ms) {
			timed_preempt(queries, ms, PID);
			timed_run(queries, ms + preempted_ms, PID);
		}
		timed_block(queries, ms + preempted_ms + running_ms, PID);
	}
}

static struct thread_table strips_of(struct queries *queries, enum threads_level level)
{
	const struct selection all = selection_all();
	struct thread_table table;
	threads_query(queries, &all, level, &table);
	threads_add_strips(queries, &all, &table, 0, 1, 2 * COLUMNS);
	return table;
}

static void assert_cells(const struct strip_cell *cells, int running, int preempted, int blocked)
{
	int counts[TIME_STATE_COUNT + 1] = {0};
	for (size_t index = 0; index < COLUMNS; index++)
		counts[cells[index].shown]++;
	ck_assert_int_le(abs(counts[TIME_RUNNING] - running), 1);
	ck_assert_int_le(abs(counts[TIME_PREEMPTED] - preempted), preempted > 0);
	ck_assert_int_le(abs(counts[TIME_BLOCKED] - blocked), 1);
}

START_TEST(a_strip_gives_each_state_its_share_of_the_cells)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_add(&queries, timed_record(RECORD_THREAD_STATE, 0, PID));
	timed_add(&queries, timed_record(RECORD_THREAD_STATE, 0, 101));
	add_rounds(&queries, 0, 3, 0);
	add_rounds(&queries, 5000, 15, 8);
	timed_status(&queries, 10000, 3600, 0);
	/* The idle thread changes nothing in its process's strip. */
	for (enum threads_level level = LEVEL_THREADS; level <= LEVEL_PROCESSES; level++) {
		CLEANUP(thread_table_deinit) struct thread_table table = strips_of(&queries, level);
		assert_cells(threads_strip(&table, 0), 6, 0, 44);
		assert_cells(threads_strip(&table, 0) + COLUMNS, 30, 16, 4);
	}
}
END_TEST

START_TEST(without_switches_a_clocks_strip_is_as_high_as_the_thread_was_busy)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	for (uint64_t ms = 5; ms < 10000; ms += 10)
		timed_add(&queries, timed_sample(ms, PID, 0));
	CLEANUP(thread_table_deinit) struct thread_table table = strips_of(&queries, LEVEL_THREADS);
	ck_assert_float_eq_tol(threads_strip(&table, 0)[COLUMNS].threads[TIME_RUNNING], 0.1F,
			       0.02F);
}
END_TEST

UNIT_TESTS(one_heavy_broken_stack_counts_for_its_period,
	   folded_stacks_count_unsampled_time_in_samples,
	   a_functions_page_size_is_the_one_with_most_weight,
	   only_all_is_100_percent_and_only_none_is_0,
	   a_strip_gives_each_state_its_share_of_the_cells,
	   without_switches_a_clocks_strip_is_as_high_as_the_thread_was_busy)
