/* Time that no sample covers, from made-up records of one CPU. */
#include "pmu/capture/threads/unsampled.h"
#include "unit.h"

enum {
	PID = 100,
	FIRST_JOB = 1000,
};

static struct unsampled unsampled;
static record_list emitted;
static uint64_t now_ns;
static uint64_t ran_ns;
static uint64_t hidden_ns;
static uint64_t units_per_ns;

static void feed(struct record record, int32_t tid)
{
	record.time_ns = now_ns;
	record.pid = PID;
	record.tid = tid;
	record.cpu = 0;
	unsampled_follow(&unsampled, &record, &emitted);
}

static void read_run_time(bool last)
{
	struct record record = record_of(RECORD_RUN_TIME, now_ns);
	record.event = 0;
	record.run_time = (struct run_time_record){ran_ns * units_per_ns, hidden_ns * units_per_ns,
						   ran_ns, last};
	unsampled_follow(&unsampled, &record, &emitted);
}

static void start(uint32_t type, uint64_t rate)
{
	const struct perf_event_attr attr = {.type = type, .freq = 1, .sample_freq = 1000};
	unsampled_init(&unsampled, 0, &attr, true);
	now_ns = NS_PER_S;
	ran_ns = hidden_ns = 0;
	units_per_ns = rate;
	read_run_time(false);
}

static void pass(uint64_t ns)
{
	now_ns += ns;
	ran_ns += ns;
}

/* The thread runs for so many milliseconds with a sample after each, and then for `more_us`. */
static void run(int32_t tid, uint64_t sampled_ms, uint64_t more_us, enum record_kind end)
{
	feed(record_of(RECORD_SWITCH, 0), tid);
	struct record record = record_of(RECORD_SAMPLE, 0);
	record.event = 0;
	record.sample.period = NS_PER_MS * units_per_ns;
	for (; sampled_ms; sampled_ms--) {
		pass(NS_PER_MS);
		feed(record, tid);
	}
	pass(more_us * NS_PER_US);
	record = record_of(end, 0);
	record.context_switch.out = true;
	feed(record, tid);
}

/* In milliseconds: what was emitted for the first thread, or else of all others. */
static double emitted_ms(bool of_first)
{
	uint64_t sum = 0;
	ARRAY_EACH(record, &emitted) {
		ck_assert(record->sample.ip == UNSAMPLED_ADDRESS && !record->sample.count);
		sum += (record->tid == PID) == of_first ? record->sample.period : 0;
	}
	return (double)sum / (double)(NS_PER_MS * units_per_ns);
}

static void finish(double first_ms, double others_ms, double tolerance_ms)
{
	read_run_time(true);
	ck_assert_double_eq_tol(emitted_ms(true), first_ms, tolerance_ms);
	ck_assert_double_eq_tol(emitted_ms(false), others_ms, tolerance_ms);
	unsampled_deinit(&unsampled);
	ARRAY_FREE(&emitted);
}

START_TEST(brief_threads_get_their_own_time_in_either_unit)
{
	for (int cycles = 0; cycles < 2; cycles++) {
		start(cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE, cycles ? 3 : 1);
		for (int32_t job = 0; job < 2000; job++) {
			run(PID, 1, 0, RECORD_SWITCH);
			run(FIRST_JOB + job, 0, 250, RECORD_EXIT);
			if (job % 200 == 39)
				read_run_time(false);
		}
		finish(0, 500, 0.01);
	}
}
END_TEST

START_TEST(noise_does_not_add_up_to_a_row)
{
	start(PERF_TYPE_SOFTWARE, 1);
	for (int round = 0; round < 400; round++) {
		run(PID, 250, 2500, RECORD_SWITCH);
		hidden_ns += 2500 * NS_PER_US;
		read_run_time(false);
	}
	finish(0, 0, 0.01);
}
END_TEST

START_TEST(a_calm_past_does_not_hide_a_busy_present)
{
	start(PERF_TYPE_SOFTWARE, 1);
	for (int round = 0; round < 402; round++) {
		run(PID, round < 400 ? 250 : 150, round < 400 ? 0 : 100000, RECORD_SWITCH);
		hidden_ns += round < 400 ? 0 : 100 * NS_PER_MS;
		read_run_time(false);
	}
	finish(200, 0, 0.01);
}
END_TEST

START_TEST(lost_samples_are_not_unsampled_time)
{
	start(PERF_TYPE_SOFTWARE, 1);
	run(PID, 100, 400000, RECORD_SWITCH);
	hidden_ns = 100 * NS_PER_MS;
	struct record loss = record_of(RECORD_LOSS, 0);
	loss.event = 0;
	loss.loss.count = 400;
	feed(loss, -1);
	finish(0, 0, 0.01);
}
END_TEST

START_TEST(time_that_the_hypervisor_took_is_not_the_targets)
{
	start(PERF_TYPE_SOFTWARE, 1);
	for (int round = 0; round < 8; round++) {
		run(PID, 200, 50000, RECORD_SWITCH);
		/* Not every hypervisor tells the scheduler. */
		ran_ns -= round < 4 ? 50 * NS_PER_MS : 0;
		read_run_time(false);
	}
	finish(0, 0, 0.01);
}
END_TEST

/* As with children that nobody waits for. */
START_TEST(exits_count_even_if_the_scheduler_has_no_account_of_them)
{
	start(PERF_TYPE_SOFTWARE, 1);
	for (int32_t job = 0; job < 1000; job++)
		run(FIRST_JOB + job, 0, 500, RECORD_EXIT);
	ran_ns = 0;
	finish(0, 500, 0.01);
}
END_TEST

static void poll_thread(int32_t tid, uint64_t span_ms, uint64_t running_ms)
{
	struct record record = record_of(RECORD_THREAD_TIMES, 0);
	record.thread_times = (struct thread_times_record){.span_ns = span_ms * NS_PER_MS,
							   .running_ns = running_ms * NS_PER_MS};
	feed(record, tid);
}

START_TEST(polls_divide_a_hidden_kernels_time_and_spread_it_out)
{
	start(PERF_TYPE_SOFTWARE, 1);
	poll_thread(PID, 0, 0);
	poll_thread(FIRST_JOB, 0, 0);
	struct record sample = record_of(RECORD_SAMPLE, 0);
	sample.event = 0;
	sample.sample.period = NS_PER_MS;
	for (int round = 0; round < 4; round++) {
		emitted.count = 0;
		for (int turn = 0; turn < 40; turn++) {
			pass(5 * NS_PER_MS);
			feed(sample, turn % 2 ? PID : FIRST_JOB);
		}
		hidden_ns += 160 * NS_PER_MS;
		poll_thread(PID, 200, 150);
		poll_thread(FIRST_JOB, 200, 50);
		read_run_time(false);
	}
	ARRAY_EACH(record, &emitted)
		ck_assert_uint_le(record->sample.period, 16 * NS_PER_MS);
	finish(130, 30, 1);
}
END_TEST

UNIT_TESTS(polls_divide_a_hidden_kernels_time_and_spread_it_out,
	   brief_threads_get_their_own_time_in_either_unit, noise_does_not_add_up_to_a_row,
	   a_calm_past_does_not_hide_a_busy_present, lost_samples_are_not_unsampled_time,
	   time_that_the_hypervisor_took_is_not_the_targets,
	   exits_count_even_if_the_scheduler_has_no_account_of_them)
