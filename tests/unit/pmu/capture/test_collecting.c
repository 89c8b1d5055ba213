/* From the rings to the source, on the scripted kernel. */
#include <unistd.h>

#include "core/unwind/registers.h"
#include "pmu/capture/threads/attach.h"
#include "support/scripted_collector.h"

static void start_with_small_rings(struct script script)
{
	struct recorder_options options = script_options("cpu-clock");
	options.ring_bytes = 1;
	collector_start(script, &options);
}

static struct script_event *sampler(int cpu)
{
	return script_find(cpu, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

static struct record sample_at(uint64_t time_ns)
{
	struct record record = record_of(RECORD_SAMPLE, time_ns);
	record.pid = record.tid = getpid();
	return record;
}

struct seen {
	uint64_t kinds[64];
	uint64_t missing[LOSS_DROPPED + 1];
	struct record last_loss;
};

static struct seen close_and_count(void)
{
	collector_stop();
	struct seen seen = {0};
	for (struct record record; queue_take(&queue, &record) == SOURCE_RECORD;) {
		seen.kinds[record.kind]++;
		if (record.kind == RECORD_LOSS) {
			seen.missing[record.loss.cause] += record.loss.count;
			seen.last_loss = record;
		}
	}
	collector_finish();
	return seen;
}

START_TEST(records_wrap_around_rings_and_come_out_in_order)
{
	enum {
		SAMPLES = 3000
	};
	start_with_small_rings((struct script){0});
	uint64_t seed = 1;
	uint64_t chain[40];
	for (uint64_t number = 0; number < SAMPLES; number++) {
		struct record record = sample_at(collector.start_ns + number);
		record.sample = (struct sample_record){
			.ip = number, .chain = chain, .chain_length = number % 40};
		for (size_t index = 0; index < COUNT_OF(chain); index++)
			chain[index] = number + index;
		ck_assert(script_emit(sampler((int)(unit_random(&seed) % SCRIPT_CPUS)), record));
		if (number % 8 == 7)
			collector_drain(&collector);
	}
	queue_publish(&queue, UINT64_MAX);
	struct record record;
	for (uint64_t number = 0; number < SAMPLES; number++) {
		ck_assert(queue_take(&queue, &record) == SOURCE_RECORD &&
			  record.sample.ip == number && record.sample.chain_length == number % 40);
		ck_assert(number % 40 == 0 ||
			  record.sample.chain[number % 40 - 1] == number + number % 40 - 1);
	}
	ck_assert_int_eq(queue_take(&queue, &record), SOURCE_END);
	collector_finish();
}
END_TEST

static uint32_t bytes_kept(const struct stack_tops *tops, int32_t tid, uint64_t sp)
{
	static const uint64_t STACK[] = {1, 2, 3, 0xca11, 5, 6};
	uint64_t registers[64] = {[UNWIND_SP_POSITION] = sp};
	struct record record = sample_at(1);
	record.tid = tid;
	record.sample = (struct sample_record){.register_mask = UNWIND_REGISTER_MASK,
					       .registers = registers,
					       .stack = (const uint8_t *)STACK,
					       .stack_bytes = sizeof STACK};
	stack_tops_trim(tops, &record);
	return record.sample.stack_bytes;
}

START_TEST(a_stack_copy_is_cut_only_at_a_top_that_is_still_there)
{
	static struct stack_tops tops;
	ck_assert_uint_eq(bytes_kept(&tops, 7, 0x1000), 48);
	stack_tops_note(&tops, 7, (struct stack_top){0x1020, 0xca11});
	ck_assert_uint_eq(bytes_kept(&tops, 7, 0x1000), 32);
	ck_assert_uint_eq(bytes_kept(&tops, 7 + STACK_TOP_SLOTS, 0x1000), 48);
	/* Another word lies there; it is below the copy; it is above it. */
	for (const uint64_t *sp = (const uint64_t[]){0x1008, 0x1020, 0x1028, 0x800, 0}; *sp; sp++)
		ck_assert_uint_eq(bytes_kept(&tops, 7, *sp), 48);
}
END_TEST

START_TEST(an_overhead_limit_slows_only_the_events_that_take_more_than_their_part)
{
	ck_assert_double_eq_tol(overhead_limit_cap((double[]){10}, 1, 3), 3, 1e-9);
	ck_assert_double_eq_tol(overhead_limit_cap((double[]){2, 40}, 2, 3), 1.5, 1e-9);
	ck_assert_double_eq_tol(overhead_limit_cap((double[]){0, 1, 3.5, 40}, 4, 9), 4.5, 1e-9);
}
END_TEST

/* Returns how many of them fitted. */
static uint64_t flood(struct script_event *event, enum record_kind kind, uint64_t count)
{
	uint64_t kept = 0;
	for (struct record record = record_of(kind, 0); count; count--)
		kept += script_emit(event, record);
	return kept;
}

START_TEST(a_loss_counts_once_and_only_samples)
{
	start_with_small_rings((struct script){0});
	const uint64_t before_ns = clock_now_ns();
	const uint64_t kept = flood(sampler(2), RECORD_SAMPLE, 2000);
	flood(script_tracker(2), RECORD_SWITCH, 300);
	const uint64_t after_ns = clock_now_ns();
	collector_drain(&collector);
	/* This brings the LOST record for what has just been told. */
	ck_assert_uint_eq(flood(sampler(2), RECORD_SAMPLE, 1), 1);

	const struct seen seen = close_and_count();
	ck_assert_uint_eq(seen.kinds[RECORD_SAMPLE], kept + 1);
	ck_assert_uint_eq(seen.kinds[RECORD_LOSS], 1);
	ck_assert_uint_eq(seen.missing[LOSS_RING], 2000 - kept);
	ck_assert_int_eq(seen.last_loss.cpu, 2);
	ck_assert(before_ns <= seen.last_loss.loss.from_ns &&
		  seen.last_loss.loss.from_ns <= after_ns);
	ck_assert_uint_ge(seen.last_loss.loss.to_ns, after_ns);
	ck_assert_uint_eq(seen.kinds[RECORD_SIDE_BAND_LOST], 1);
}
END_TEST

START_TEST(loss_at_the_end_needs_no_lost_record)
{
	start_with_small_rings((struct script){0});
	const uint64_t kept = flood(sampler(0), RECORD_SAMPLE, 2000);
	const struct seen seen = close_and_count();
	ck_assert_uint_eq(seen.missing[LOSS_RING], 2000 - kept);
	ck_assert_uint_eq(seen.kinds[RECORD_SIDE_BAND_LOST], 0);
}
END_TEST

START_TEST(ticks_that_a_late_timer_skipped_are_no_loss)
{
	const struct recorder_options options = script_options("cpu-clock");
	collector_start((struct script){0}, &options);
	flood(sampler(0), RECORD_SAMPLE, 5);
	sampler(0)->lost = 2;
	ck_assert_uint_eq(close_and_count().kinds[RECORD_LOSS], 0);
}
END_TEST

START_TEST(an_old_kernel_gives_its_lost_records_and_a_warning)
{
	start_with_small_rings((struct script){.version = 515});
	const uint64_t kept = flood(sampler(0), RECORD_SAMPLE, 2000);
	collector_drain(&collector);
	flood(sampler(0), RECORD_SAMPLE, 1);
	const struct seen seen = close_and_count();
	ck_assert_uint_eq(seen.missing[LOSS_RING], 2000 - kept);
	ck_assert_uint_ge(seen.kinds[RECORD_NOTICE], 2);
}
END_TEST

START_TEST(what_the_queue_cannot_hold_is_counted_as_dropped)
{
	enum {
		SAMPLES = 1000,
		STACK_BYTES = 60000
	};
	static const uint8_t STACK[STACK_BYTES];
	static const uint64_t REGISTERS[64];
	struct recorder_options options = script_options("cpu-clock");
	options.call_graph = CALL_GRAPH_DWARF;
	options.stack_bytes = STACK_BYTES;
	options.ring_bytes = 256 * KIB;
	collector_start((struct script){0}, &options);
	struct record record = sample_at(0);
	record.sample = (struct sample_record){.register_abi = PERF_SAMPLE_REGS_ABI_64,
					       .register_mask = sampler(1)->attr.sample_regs_user,
					       .registers = REGISTERS,
					       .stack = STACK,
					       .stack_bytes = STACK_BYTES,
					       .stack_limit_bytes = STACK_BYTES};
	for (int number = 0; number < SAMPLES; number++) {
		ck_assert(script_emit(sampler(1), record));
		collector_drain(&collector);
	}
	flood(script_tracker(1), RECORD_SWITCH, 10);
	const struct seen seen = close_and_count();
	ck_assert_uint_gt(seen.missing[LOSS_DROPPED], 0);
	ck_assert_uint_eq(seen.kinds[RECORD_SAMPLE] + seen.missing[LOSS_DROPPED], SAMPLES);
	ck_assert_uint_eq(seen.missing[LOSS_RING], 0);
	ck_assert_uint_eq(seen.kinds[RECORD_SWITCH], 10);
}
END_TEST

START_TEST(throttling_and_the_pmus_own_losses_pass_through)
{
	start_with_small_rings((struct script){0});
	flood(sampler(0), RECORD_THROTTLE, 1);
	flood(sampler(0), RECORD_UNTHROTTLE, 1);
	struct record record = record_of(RECORD_LOSS, 0);
	record.loss = (struct loss_record){.cause = LOSS_HARDWARE, .count = 7};
	script_emit(sampler(0), record);
	const struct seen seen = close_and_count();
	ck_assert(seen.kinds[RECORD_THROTTLE] == 1 && seen.kinds[RECORD_UNTHROTTLE] == 1);
	ck_assert(seen.missing[LOSS_HARDWARE] == 7 && seen.missing[LOSS_RING] == 0);
}
END_TEST

START_TEST(a_hybrid_cpus_counters_add_up)
{
	const struct recorder_options options = script_options(NULL);
	collector_start((struct script){.pmu = PMU_HYBRID}, &options);
	const uint64_t config = PERF_COUNT_HW_INSTRUCTIONS;
	/* A sanitizer may have a thread of its own, which then has counters too. */
	const size_t threads = attach_count_threads(&collector.usage);
	script_find(-1, PERF_TYPE_HARDWARE, config | (uint64_t)PERF_TYPE_RAW << 32)->value = 30;
	script_find(-1, PERF_TYPE_HARDWARE, config | (uint64_t)TYPE_ATOM << 32)->value = 12;
	collector_stop();
	struct record record;
	do
		ck_assert_int_eq(queue_take(&queue, &record), SOURCE_RECORD);
	while (record.kind != RECORD_READ || strcmp(record.read.name, "instructions") != 0);
	ck_assert_uint_eq(record.read.value, 42);
	ck_assert(record.read.enabled_ns == 2000 * threads &&
		  record.read.running_ns == 2000 * threads);
	collector_finish();
}
END_TEST

START_TEST(exit_times_come_from_switches_unless_every_counter_gets_its_ring)
{
	struct recorder_options options = script_options("cpu-clock");
	options.ring_bytes = 1;
	options.exit_counts = true;
	/* Room for each CPU's ring of two pages, and for one counter's of five; or no limit. */
	const size_t limits[] = {(SCRIPT_CPUS * 2 + 5) * (size_t)getpagesize(), 0};
	for (size_t index = 0; index < COUNT_OF(limits); index++) {
		collector_start((struct script){.locked_limit_bytes = limits[index]}, &options);
		ck_assert_int_eq(collector.capture->wants_lifetimes, limits[index] != 0);
		collector_finish();
	}
}
END_TEST

static struct usage listed;
static const struct kernel *scripted;

static void list_thread(pid_t tid)
{
	ARRAY_PUSH(&listed.tasks, (struct followed_task){.task = {1, tid}, .named = true});
}

/* Thread 1 is there from the start, 2 exits during the attach, and 3 and 4 turn up meanwhile. */
static int open_as_threads_start(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader,
				 unsigned long flags)
{
	for (pid_t born = 3; tid == 2 && born <= 4; born++)
		list_thread(born);
	return scripted->open(attr, tid, cpu, leader, flags);
}

static bool is_wanted(struct event_table *table, uint64_t id, pid_t tid)
{
	bool wanted = false;
	ck_assert_ptr_nonnull(event_table_identify(table, id, tid, &wanted));
	return wanted;
}

START_TEST(a_thread_that_inherited_its_events_is_heard_once)
{
	struct ring_set rings = {0};
	scripted = script_start((struct script){.exited_tid = 2});
	struct kernel kernel = *scripted;
	kernel.open = open_as_threads_start;
	struct event_table table = {.kernel = &kernel, .rings = &rings};
	for (int cpu = -1; cpu < 1; cpu++)
		event_table_add_column(&table, (struct event_column){.attr = kernel_idle_event(),
								     .cpu = cpu,
								     .leader = -1,
								     .output = -1});
	listed.target = &(struct resolved_target){.kind = TARGET_THREADS};
	list_thread(1);
	list_thread(2);
	ck_assert_int_eq(attach_table(&table, &listed, false), 0);
	usage_deinit(&listed);
	ck_assert_uint_eq(table.rows.count, 3);
	enum {
		FIRSTS_ID = 101,
		THIRDS_ID = 103,
		FOURTHS_ID = 105
	};

	/* Thread 3 writes each record twice; 4 did not inherit. */
	for (int round = 0; round < 3; round++) {
		ck_assert_int_eq(is_wanted(&table, THIRDS_ID, 3) + is_wanted(&table, FIRSTS_ID, 3),
				 1);
		ck_assert(is_wanted(&table, FOURTHS_ID, 4) && is_wanted(&table, FIRSTS_ID, 1));
	}
	ck_assert(event_table_cell(&table, 1, table.columns.items)->duplicate &&
		  !event_table_cell(&table, 2, table.columns.items)->duplicate);
	/* Its number comes back as an heir of thread 4. */
	event_table_forget(&table, 3);
	ck_assert(is_wanted(&table, FOURTHS_ID, 3) && is_wanted(&table, FOURTHS_ID, 4));
	event_table_clear(&table);
	wire_format_deinit(&rings.format);
	script_finish();
}
END_TEST

START_TEST(on_whole_cpus_a_process_is_described_before_its_first_sample)
{
	struct recorder_options options = script_options("cpu-clock");
	options.target = (struct target){.kind = TARGET_CPUS};
	struct error error;
	struct source *source = recorder_open_with(script_start((struct script){0}),
						   SCRIPT_CAPTURES, &options, &error);
	script_emit(sampler(3), sample_at(0));
	script_emit(sampler(3), sample_at(0));
	source->stop(source);
	const uint64_t own_code = (uintptr_t)&sample_at;
	struct record record;
	int found = 0;
	while (script_next(source, RECORD_MMAP, &record))
		found +=
			record.pid == getpid() && own_code - record.mmap.start < record.mmap.length;
	ck_assert_int_eq(found, 1);
	source->close(source);
	script_finish();
}
END_TEST

UNIT_TESTS(records_wrap_around_rings_and_come_out_in_order, a_loss_counts_once_and_only_samples,
	   an_overhead_limit_slows_only_the_events_that_take_more_than_their_part,
	   a_stack_copy_is_cut_only_at_a_top_that_is_still_there,
	   loss_at_the_end_needs_no_lost_record, ticks_that_a_late_timer_skipped_are_no_loss,
	   an_old_kernel_gives_its_lost_records_and_a_warning,
	   what_the_queue_cannot_hold_is_counted_as_dropped,
	   throttling_and_the_pmus_own_losses_pass_through, a_hybrid_cpus_counters_add_up,
	   exit_times_come_from_switches_unless_every_counter_gets_its_ring,
	   a_thread_that_inherited_its_events_is_heard_once,
	   on_whole_cpus_a_process_is_described_before_its_first_sample)
