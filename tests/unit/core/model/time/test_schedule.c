#include "core/query/stacks/hottest.h"
#include "core/query/time/threads.h"
#include "core/query/time/timeline.h"
#include "support/timed_records.h"
#include "unit.h"

static struct thread_row row_of(struct queries *queries, int32_t tid, uint64_t from_ms,
				uint64_t to_ms)
{
	const struct selection selection = timed_range(from_ms, to_ms);
	CLEANUP(thread_table_deinit) struct thread_table table;
	threads_query(queries, &selection, LEVEL_THREADS, &table);
	ARRAY_EACH(row, &table.rows)
		if (row->tid == tid)
			return *row;
	return (struct thread_row){.tid = -1};
}

#define ASSERT_TIMES(row, running, preempted, blocked)                                             \
	do {                                                                                       \
		const struct thread_row found = row;                                               \
		ck_assert_uint_eq(found.times_ns[TIME_RUNNING], (running)*MS);                     \
		ck_assert_uint_eq(found.times_ns[TIME_PREEMPTED], (preempted)*MS);                 \
		ck_assert_uint_eq(found.times_ns[TIME_BLOCKED], (blocked)*MS);                     \
	} while (0)

static struct hottest waits_of(struct queries *queries, uint64_t from_ms, uint64_t to_ms)
{
	struct selection selection = timed_range(from_ms, to_ms);
	struct hottest hottest;
	selection.event = WAIT_EVENT;
	hottest_query(queries, &selection, &hottest);
	return hottest;
}

START_TEST(states_add_up_over_any_range)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	struct record fork = timed_record(RECORD_FORK, 100, 101);
	fork.task = (struct task_record){PID, PID};
	timed_add(&queries, timed_record(RECORD_THREAD_STATE, 0, PID));
	timed_add(&queries, fork);
	timed_run(&queries, 120, 101);
	timed_preempt(&queries, 200, 101);
	timed_run(&queries, 230, 101);
	timed_block(&queries, 300, 101);
	timed_run(&queries, 700, 101);
	timed_add(&queries, timed_record(RECORD_EXIT, 750, 101));
	timed_status(&queries, 1000, 200, 0);
	ASSERT_TIMES(row_of(&queries, 101, 0, UNKNOWN), 200, 50, 400);
	ASSERT_TIMES(row_of(&queries, 101, 210, 400), 70, 20, 100);
	ASSERT_TIMES(row_of(&queries, PID, 0, UNKNOWN), 0, 0, 1000);
	ck_assert_uint_eq(row_of(&queries, 101, 0, UNKNOWN).lived_ns, 650 * MS);
	ck_assert_uint_eq(row_of(&queries, 101, 0, UNKNOWN).switches, 2);
	ck_assert_int_eq(row_of(&queries, 101, 800, 900).tid, -1);

	const struct selection all = selection_all();
	CLEANUP(thread_table_deinit) struct thread_table processes;
	threads_query(&queries, &all, LEVEL_PROCESSES, &processes);
	threads_add_strips(&queries, &all, &processes, 0, 1, 10);
	ck_assert_uint_eq(processes.rows.count, 1);
	ASSERT_TIMES(processes.rows.items[0], 200, 50, 1400);
	ck_assert_float_eq_tol(threads_strip(&processes, 0)[1].threads[TIME_RUNNING], 0.8F, 1e-6F);
	ck_assert_float_eq_tol(threads_strip(&processes, 0)[5].threads[TIME_BLOCKED], 2, 1e-6F);
}
END_TEST

START_TEST(a_thread_that_calls_exec_stops_running_under_its_own_id)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_add(&queries, timed_record(RECORD_THREAD_STATE, 0, PID));
	timed_run(&queries, 100, 101);
	timed_add(&queries, timed_record(RECORD_EXIT, 290, PID));
	struct record exec = timed_record(RECORD_COMM, 300, PID);
	exec.comm = (struct comm_record){"other", true};
	timed_add(&queries, exec);
	timed_status(&queries, 1000, 900, 0);
	ASSERT_TIMES(row_of(&queries, 101, 0, UNKNOWN), 200, 0, 0);
	ck_assert_uint_eq(row_of(&queries, PID, 0, UNKNOWN).times_ns[TIME_RUNNING], 700 * MS);
}
END_TEST

START_TEST(the_next_record_tells_what_a_runnable_thread_was_doing)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	for (int32_t tid = 101; tid <= 103; tid++) {
		struct record state = timed_record(RECORD_THREAD_STATE, 0, tid);
		state.thread_state.runnable = true;
		timed_add(&queries, state);
	}
	timed_add(&queries, timed_sample(1, 103, 0));
	timed_block(&queries, 40, 101);
	timed_run(&queries, 40, 102);
	timed_status(&queries, 100, 0, 0);
	ASSERT_TIMES(row_of(&queries, 101, 0, UNKNOWN), 40, 0, 60);
	ASSERT_TIMES(row_of(&queries, 102, 0, UNKNOWN), 60, 40, 0);
	ASSERT_TIMES(row_of(&queries, 103, 0, UNKNOWN), 100, 0, 0);
}
END_TEST

START_TEST(time_between_lost_switches_counts_as_nothing)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_run(&queries, 0, PID);
	timed_block(&queries, 100, PID);
	timed_block(&queries, 400, PID);
	timed_run(&queries, 500, PID);
	timed_run(&queries, 900, PID);
	timed_status(&queries, 1000, 0, 0);
	ASSERT_TIMES(row_of(&queries, PID, 0, UNKNOWN), 200, 0, 100);
}
END_TEST

START_TEST(without_switches_only_running_time_is_known)
{
	CLEANUP(timed_end) struct queries queries = timed_start(false, 0);
	for (uint64_t ms = 0; ms < 100; ms += 4)
		timed_add(&queries, timed_sample(ms, PID, 0));
	const struct thread_row row = row_of(&queries, PID, 0, UNKNOWN);
	ck_assert_uint_eq(row.times_ns[TIME_RUNNING], 25 * MS);
	ck_assert_uint_eq(row.times_ns[TIME_BLOCKED], UNKNOWN);
	ck_assert_str_eq(row.hottest, "f0");
}
END_TEST

START_TEST(a_wait_is_weighted_by_its_length_while_it_lasts)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_run(&queries, 0, PID);
	timed_leave(&queries, 10, PID, 1);
	timed_preempt(&queries, 10, PID);
	timed_run(&queries, 90, PID);
	timed_leave(&queries, 100, PID, 2);
	timed_block(&queries, 100, PID);
	timed_run(&queries, 400, PID);
	timed_block(&queries, 410, PID);
	timed_run(&queries, 480, PID);
	timed_leave(&queries, 500, PID, 3);
	timed_block(&queries, 500, PID);
	timed_status(&queries, 2020, 0, 0);
	ck_assert_uint_eq(waits_of(&queries, 0, 2000).all.period, 1800 * MS);
	ck_assert_uint_eq(waits_of(&queries, 300, 1000).all.period, 600 * MS);

	/* The stacks are numbered afresh while the thread waits. */
	profile_show_inlined(queries.profile, true);
	profile_finish(queries.profile);
	const struct hottest all = waits_of(&queries, 0, UNKNOWN);
	ck_assert_uint_eq(all.all.samples, 3);
	ck_assert_uint_eq(all.count, 2);
	ck_assert_str_eq(all.functions[0].name, "f3");
	ck_assert_uint_eq(all.functions[0].period, 1520 * MS);
	ck_assert_uint_eq(all.functions[1].period, 300 * MS);
}
END_TEST

START_TEST(seeded_switches_keep_exact_totals_in_bounded_memory)
{
	enum {
		THREADS = 8
	};
	CLEANUP(timed_end) struct queries queries = timed_start(true, MIB);
	uint64_t totals[THREADS][TRACK_VALUES] = {0};
	int states[THREADS] = {0};
	uint64_t seed = 7;
	uint64_t ms = 0;
	for (int thread = 0; thread < THREADS; thread++)
		timed_run(&queries, 0, PID + thread);
	for (int turn = 0; turn < 100000; turn++) {
		const uint64_t step = unit_random(&seed) % 4;
		const int thread = (int)(unit_random(&seed) % THREADS);
		ms += step;
		for (int each = 0; each < THREADS; each++)
			totals[each][states[each]] += step;
		states[thread] = states[thread] ? TIME_RUNNING : 1 + (int)(unit_random(&seed) % 2);
		totals[thread][TIME_SWITCHES] += states[thread] != TIME_RUNNING;
		void (*const changes[])(struct queries *, uint64_t,
					int32_t) = {timed_run, timed_preempt, timed_block};
		changes[states[thread]](&queries, ms, PID + thread);
	}
	timed_status(&queries, ms, 0, 0);
	ck_assert_uint_lt(schedule_bytes(&queries.profile->schedule), MIB / 7);
	ck_assert_ptr_nonnull(strstr(ARRAY_LAST(&queries.profile->notices)[0], "approximate"));
	for (int thread = 0; thread < THREADS; thread++) {
		const uint64_t *total = totals[thread];
		ASSERT_TIMES(row_of(&queries, PID + thread, 0, UNKNOWN), total[0], total[1],
			     total[2]);
		ck_assert_uint_eq(row_of(&queries, PID + thread, 0, UNKNOWN).switches,
				  total[TIME_SWITCHES]);
	}
}
END_TEST

START_TEST(a_short_range_takes_its_cpu_time_from_switches_unless_some_were_lost)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_run(&queries, 0, PID);
	timed_block(&queries, 100, PID);
	timed_poll(&queries, 250, "task-clock", 100 * MS, 250);
	const struct range asleep = {100 * MS, 200 * MS};
	ck_assert_double_eq(counters_read(queries.profile, METRIC_CPU, asleep).value, 0);
	struct record status = timed_record(RECORD_STATUS, 250, PID);
	status.status.side_band_lost = true;
	timed_add(&queries, status);
	ck_assert_double_eq(counters_read(queries.profile, METRIC_CPU, asleep).value, 40);
	timed_status(&queries, 250, 0, 0);
	timed_lose(&queries, 240, 250, 0, 1);
	ck_assert_double_eq(counters_read(queries.profile, METRIC_CPU, asleep).value, 40);
}
END_TEST

START_TEST(a_switch_rounded_to_before_its_sample_keeps_its_time)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_run(&queries, 0, PID);
	struct record sample = timed_sample(10, PID, 0);
	sample.time_ns += 700;
	timed_add(&queries, sample);
	timed_block(&queries, 10, PID);
	timed_status(&queries, 30, 0, 0);
	ASSERT_TIMES(row_of(&queries, PID, 0, UNKNOWN), 10, 0, 20);
}
END_TEST

enum {
	BUSY_THREADS = 8
};

/* Returns when it ends. The first thread exits early, and the second blocks for good. */
static uint64_t switch_and_poll(struct queries *queries, uint64_t seed, uint64_t longest_ms)
{
	bool running[BUSY_THREADS] = {0};
	uint64_t ms = 0;
	for (uint64_t turn = 0, faults = 0; turn < 30000; turn++) {
		const int thread = (int)(unit_random(&seed) % BUSY_THREADS);
		ms += unit_random(&seed) % longest_ms;
		faults += unit_random(&seed) % 100;
		timed_poll(queries, ms, "page-faults", faults, ms);
		if (turn == 10000)
			timed_add(queries, timed_record(RECORD_EXIT, ms, PID));
		if (thread == 1 && turn > 5000 && !running[thread])
			continue;
		running[thread] = !running[thread];
		(running[thread] ? timed_run : timed_block)(queries, ms, PID + thread);
	}
	return ms;
}

static void compare_steps(const struct profile *digest, const struct profile *whole,
			  struct range range)
{
	const uint64_t step_ns =
		MAX(DIGEST_SHORTEST_STEP_NS,
		    timeline_round_up((range.to_ns - range.from_ns) / DIGEST_MOST_STEPS + 1));
	for (uint64_t from_ns = range.from_ns; from_ns < range.to_ns; from_ns += step_ns) {
		const struct range step = {from_ns, MIN(from_ns + step_ns, range.to_ns)};
		for (enum metric metric = METRIC_CPU; metric <= METRIC_SWITCHES; metric++)
			ck_assert_double_eq(counters_read(digest, metric, step).value,
					    counters_read(whole, metric, step).value);
	}
}

START_TEST(a_digest_has_the_same_times_and_rates_from_a_few_points)
{
	uint64_t seed = 11;
	for (int round = 0; round < 6; round++) {
		CLEANUP(timed_end) struct queries whole = timed_start(true, 1024 * MIB);
		CLEANUP(timed_end) struct queries digest = timed_start(true, MIB);
		const uint64_t longest_ms = UINT64_C(4) << (2 * round);
		const uint64_t end_ms = switch_and_poll(&whole, seed, longest_ms);
		const uint64_t turns_seed = seed;
		const uint64_t from_ms = round % 3 ? unit_random(&seed) % (end_ms / 2) : 0;
		const uint64_t to_ms =
			round % 2 ? end_ms / 2 + unit_random(&seed) % (end_ms / 2) : UNKNOWN;
		const struct selection selection = timed_range(from_ms, to_ms);
		digest.profile->options.digest =
			(struct digest_options){true, selection.from_ns, selection.to_ns};
		switch_and_poll(&digest, turns_seed, longest_ms);

		ck_assert_uint_le(digest.profile->schedule.point_count, 7 * BUSY_THREADS);
		ck_assert_uint_eq(digest.profile->notices.count + whole.profile->notices.count, 0);
		for (int32_t tid = PID; tid < PID + BUSY_THREADS; tid++) {
			const struct thread_row found = row_of(&digest, tid, from_ms, to_ms);
			const struct thread_row expected = row_of(&whole, tid, from_ms, to_ms);
			ck_assert_mem_eq(found.times_ns, expected.times_ns, sizeof found.times_ns);
			ck_assert_uint_eq(found.switches, expected.switches);
		}
		compare_steps(digest.profile, whole.profile, range_of(whole.profile, &selection));
		const struct range run = {0, whole.profile->duration_ns};
		ck_assert_uint_eq(counters_cpu_ns(digest.profile, run),
				  counters_cpu_ns(whole.profile, run));
	}
}
END_TEST

static void add_poll(struct queries *queries, uint64_t ms, int32_t tid,
		     struct thread_times_record times)
{
	struct record record = timed_record(RECORD_THREAD_TIMES, ms, tid);
	record.thread_times = times;
	timed_add(queries, record);
}

START_TEST(polls_continue_a_life_and_are_labelled)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	timed_run(&queries, 0, PID);
	add_poll(&queries, 100, PID, (struct thread_times_record){0});
	timed_add(&queries, timed_sample(150, PID, 0));
	add_poll(&queries, 300, PID, (struct thread_times_record){200 * MS, 80 * MS, 20 * MS, 500});
	timed_status(&queries, 400, 0, 0);
	/* What came after the last poll is not yet known. */
	ck_assert_uint_eq(row_of(&queries, PID, 0, UNKNOWN).lived_ns, 300 * MS);
	add_poll(&queries, 500, PID,
		 (struct thread_times_record){200 * MS, 40 * MS, 0, 100, .last = true});
	timed_run(&queries, 600, PID);
	timed_status(&queries, 1000, 0, 0);
	ASSERT_TIMES(row_of(&queries, PID, 0, UNKNOWN), 620, 20, 360);
	ASSERT_TIMES(row_of(&queries, PID, 200, 400), 60, 10, 130);
	ck_assert_uint_eq(row_of(&queries, PID, 0, UNKNOWN).switches, 600);
	ck_assert(row_of(&queries, PID, 0, UNKNOWN).polled);
	ck_assert(!row_of(&queries, PID, 0, 100).polled && !row_of(&queries, PID, 500, 900).polled);
}
END_TEST

START_TEST(a_poll_counts_from_the_start_of_a_saved_part)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	add_poll(&queries, 50, PID, (struct thread_times_record){200 * MS, 80 * MS, 20 * MS, 500});
	ASSERT_TIMES(row_of(&queries, PID, 0, UNKNOWN), 20, 5, 25);
}
END_TEST

START_TEST(waits_that_no_poll_saw_are_unknown)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	struct record fork = timed_record(RECORD_FORK, 100, 101);
	fork.task = (struct task_record){PID, PID};
	timed_add(&queries, fork);
	add_poll(&queries, 100, 101, (struct thread_times_record){0});
	add_poll(&queries, 110, 101,
		 (struct thread_times_record){10 * MS, 4 * MS, UNKNOWN, UNKNOWN});
	timed_add(&queries, timed_record(RECORD_EXIT, 110, 101));
	const struct thread_row row = row_of(&queries, 101, 0, UNKNOWN);
	ck_assert_uint_eq(row.times_ns[TIME_RUNNING], 4 * MS);
	ck_assert(row.polled && row.off_cpu_ns == UNKNOWN && row.switches == UNKNOWN);
}
END_TEST

UNIT_TESTS(states_add_up_over_any_range, polls_continue_a_life_and_are_labelled,
	   a_poll_counts_from_the_start_of_a_saved_part, waits_that_no_poll_saw_are_unknown,
	   the_next_record_tells_what_a_runnable_thread_was_doing,
	   a_thread_that_calls_exec_stops_running_under_its_own_id,
	   time_between_lost_switches_counts_as_nothing,
	   without_switches_only_running_time_is_known,
	   a_wait_is_weighted_by_its_length_while_it_lasts,
	   a_short_range_takes_its_cpu_time_from_switches_unless_some_were_lost,
	   a_switch_rounded_to_before_its_sample_keeps_its_time,
	   a_digest_has_the_same_times_and_rates_from_a_few_points,
	   seeded_switches_keep_exact_totals_in_bounded_memory)
