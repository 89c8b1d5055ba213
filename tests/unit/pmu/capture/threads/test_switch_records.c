/* When switch records are paused. The switches are scripted, and the polls are of this process. */
#include <unistd.h>

#include "support/scripted_collector.h"

enum {
	/* Enough for the least rate, however long a loaded machine takes over them. */
	FLOOD = 200000,
	SWITCHES_PER_DRAIN = 1000,
	BRIEF_TID = 1 << 30,
};

static void start(bool keep_switches)
{
	struct recorder_options options = script_options("cpu-clock");
	options.keep_switches = keep_switches;
	collector_start((struct script){.unprivileged = true, .paranoid_level = 2}, &options);
}

static uint64_t read_task_clock(void)
{
	struct read_record readings[COUNTER_COUNT] = {0};
	collector.capture->ops->read_counters(collector.capture, readings);
	return readings[COUNTER_TASK_CLOCK].value;
}

/* The target switches after each `run_ns` of CPU time, and then its counters are read. */
static void take_turns(uint64_t run_ns)
{
	struct record record = record_of(RECORD_SWITCH, 0);
	record.pid = record.tid = getpid();
	record.context_switch.out = true;
	for (int count = 1; count <= FLOOD; count++) {
		script_emit(script_switcher(1), record);
		if (count % SWITCHES_PER_DRAIN == 0)
			collector_drain(&collector);
	}
	script_tracker(1)->running_ns += FLOOD * run_ns;
	read_task_clock();
}

static void emit_task(enum record_kind kind)
{
	struct record record = record_of(kind, 0);
	record.pid = record.task.parent_pid = record.task.parent_tid = getpid();
	record.tid = BRIEF_TID;
	script_emit(script_tracker(0), record);
}

static void expect_paused(bool paused)
{
	for (int cpu = 0; cpu < SCRIPT_CPUS; cpu++) {
		ck_assert_int_eq(script_switcher(cpu)->disabled, paused);
		ck_assert(!script_tracker(cpu)->disabled);
	}
}

START_TEST(the_side_band_gives_the_task_clock)
{
	start(false);
	ck_assert_ptr_null(script_find(-1, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK));
	script_tracker(0)->running_ns = 300;
	script_tracker(3)->running_ns = 45;
	ck_assert_uint_eq(read_task_clock(), 345);
	collector_finish();
}
END_TEST

START_TEST(a_pause_lasts_while_switches_are_expensive)
{
	start(false);
	take_turns(200 * NS_PER_US);
	expect_paused(false);
	take_turns(3 * NS_PER_US);
	expect_paused(true);
	/* /proc shows that this process hardly switches. */
	script_tracker(1)->running_ns += NS_PER_S;
	read_task_clock();
	expect_paused(false);
	collector_finish();
}
END_TEST

START_TEST(switches_that_were_asked_for_share_the_side_bands_event)
{
	start(true);
	ck_assert_ptr_eq(script_switcher(0), script_tracker(0));
	take_turns(3 * NS_PER_US);
	expect_paused(false);
	collector_finish();
}
END_TEST

START_TEST(a_thread_that_no_poll_saw_ends_the_pause_and_has_unknown_waits)
{
	start(false);
	take_turns(3 * NS_PER_US);
	emit_task(RECORD_FORK);
	usleep(2000);
	emit_task(RECORD_EXIT);
	script_tracker(0)->running_ns += NS_PER_S;
	collector_drain(&collector);
	expect_paused(false);

	queue_publish(&queue, UINT64_MAX);
	struct thread_times_record brief = {0};
	struct thread_times_record own = {0};
	for (struct record record; queue_take(&queue, &record) == SOURCE_RECORD;) {
		if (record.kind == RECORD_THREAD_TIMES)
			*(record.tid == BRIEF_TID ? &brief : &own) = record.thread_times;
		if (record.kind == RECORD_EXIT)
			ck_assert_uint_ge(brief.span_ns, 2 * NS_PER_MS - 2);
	}
	ck_assert(brief.running_ns && brief.running_ns <= brief.span_ns && !brief.last);
	ck_assert(brief.waiting_ns == UNKNOWN && brief.switches == UNKNOWN);
	ck_assert(own.last && own.waiting_ns != UNKNOWN);
	collector_finish();
}
END_TEST

START_TEST(a_run_that_ends_in_a_pause_is_polled_to_its_end)
{
	start(false);
	take_turns(3 * NS_PER_US);
	const struct script_event *switcher = script_switcher(0);
	collector.capture->ops->stop(collector.capture, true);
	collector_stop();
	ck_assert(switcher->disabled);
	bool is_polled_to_the_end = false;
	for (struct record record; queue_take(&queue, &record) == SOURCE_RECORD;)
		if (record.kind == RECORD_THREAD_TIMES)
			is_polled_to_the_end = record.thread_times.last;
	ck_assert(is_polled_to_the_end);
	collector_finish();
}
END_TEST

UNIT_TESTS(a_run_that_ends_in_a_pause_is_polled_to_its_end, the_side_band_gives_the_task_clock,
	   a_pause_lasts_while_switches_are_expensive,
	   switches_that_were_asked_for_share_the_side_bands_event,
	   a_thread_that_no_poll_saw_ends_the_pause_and_has_unknown_waits)
