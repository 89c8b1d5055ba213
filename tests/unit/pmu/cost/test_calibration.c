/* The cost, and what is said of small rings, on machines that a script stands in for. */
#include <unistd.h>

#include "support/scripted_kernel.h"
#include "unit.h"

static struct engine engine;

static void start(struct script script, const struct recorder_options *options)
{
	struct error error;
	ck_assert_msg(engine_init(&engine, script_start(script), options, &error), "%s",
		      error.message);
}

static bool emit_sample(void)
{
	const struct perf_event_attr attr =
		event_attr(engine.events.items, (size_t)event_encoding_on(engine.events.items, 0));
	struct record record = record_of(RECORD_SAMPLE, 0);
	record.pid = record.tid = getpid();
	return script_emit(script_find(0, attr.type, attr.config), record);
}

struct outcome {
	uint64_t sampling_ns;
	size_t ring_notices;
};

static struct outcome finish(void)
{
	collector_drain(&engine);
	loss_settle(&engine, true);
	cost_report(&engine, true);
	queue_publish(&engine.queue, UINT64_MAX);
	struct outcome outcome = {.sampling_ns = UNKNOWN};
	for (struct record record; queue_take(&engine.queue, &record) == SOURCE_RECORD;) {
		if (record.kind == RECORD_COST)
			outcome.sampling_ns = record.cost.ns[COST_SAMPLING];
		outcome.ring_notices +=
			record.kind == RECORD_NOTICE && strstr(record.notice.text, "ulimit -l");
	}
	engine_deinit(&engine);
	script_finish();
	return outcome;
}

START_TEST(a_sample_has_a_price_on_either_kind_of_core)
{
	static const struct {
		enum script_pmu pmu;
		const char *events;
	} MACHINES[] = {{PMU_HYBRID, "cycles"},
			{PMU_HYBRID, "instructions"},
			{PMU_HYBRID, "cpu_core/event=0x3c/"},
			{PMU_BIG_LITTLE, "cycles"}};
	for (size_t index = 0; index < 2 * COUNT_OF(MACHINES); index++) {
		const struct recorder_options options = script_options(MACHINES[index / 2].events);
		start((struct script){.pmu = MACHINES[index / 2].pmu,
				      .interrupts = true,
				      .own_cpu = index % 2 ? 2 : 0},
		      &options);
		ck_assert(emit_sample());
		const uint64_t ns = finish().sampling_ns;
		ck_assert_msg(ns && ns != UNKNOWN, "no price in case %zu", index);
	}
}
END_TEST

/* As sixteen rings of 1 MiB do under the usual limit of 8 MiB. */
static void start_with_rings_that_fill_the_limit(uint64_t ring_bytes)
{
	struct recorder_options options = script_options("cycles");
	options.call_graph = CALL_GRAPH_DWARF;
	const size_t limit = SCRIPT_CPUS * (ring_bytes + (size_t)sysconf(_SC_PAGESIZE));
	start((struct script){.pmu = PMU_INTEL, .interrupts = true, .locked_limit_bytes = limit},
	      &options);
	ARRAY_EACH(channel, &engine.channels)
		ck_assert_uint_eq(channel->ring.size, ring_bytes);
}

START_TEST(rings_that_take_all_locked_memory_leave_a_price_and_no_warning)
{
	start_with_rings_that_fill_the_limit(MIB);
	ck_assert(emit_sample());
	const struct outcome outcome = finish();
	ck_assert(outcome.sampling_ns && outcome.sampling_ns != UNKNOWN);
	ck_assert_uint_eq(outcome.ring_notices, 0);
}
END_TEST

START_TEST(a_small_ring_is_named_once_when_it_loses_samples)
{
	start_with_rings_that_fill_the_limit(256 * KIB);
	for (int burst = 0; burst < 2; burst++) {
		while (emit_sample())
			continue;
		collector_drain(&engine);
		loss_settle(&engine, false);
	}
	ck_assert_uint_eq(finish().ring_notices, 1);
}
END_TEST

START_TEST(only_a_thread_whose_children_keep_exiting_is_guarded)
{
	enum {
		SPAWNER = 1 << 23,
		BYSTANDER,
		FIRST_CHILD
	};
	const struct recorder_options options = script_options("cpu-clock");
	start((struct script){0}, &options);
	struct spawners *spawners = &engine.spawners;
	for (int32_t child = 0; child < 40; child++) {
		const uint64_t time_ns = NS_PER_S + (uint64_t)child * 2 * NS_PER_MS;
		struct record records[] = {record_of(RECORD_FORK, time_ns),
					   record_of(RECORD_EXIT, time_ns)};
		records[0].tid = records[1].tid = FIRST_CHILD + child;
		records[0].task.parent_tid = child < 20 ? BYSTANDER : SPAWNER;
		/* The bystander's stay. The others' exits may be read first, from another ring. */
		spawners_note(spawners, &records[child >= 20 && child % 2]);
		if (child >= 20)
			spawners_note(spawners, &records[!(child % 2)]);
		spawners_review(spawners, time_ns);
		const struct script_event *guard = script_tracker(-1);
		ck_assert_int_eq(guard ? guard->tid : 0, child >= 35 ? SPAWNER : 0);
	}
	spawners_review(spawners, 2 * NS_PER_S);
	ck_assert_ptr_null(script_tracker(-1));
	finish();
}
END_TEST

enum {
	LAUNCHER = 1 << 23
};

/* Lets `count` children of `parent` come and go, and returns the guard that is then open. */
static const struct script_event *churn(int32_t parent, int32_t count, uint64_t from_ms,
					uint64_t step_us)
{
	uint64_t time_ns = from_ms * NS_PER_MS;
	for (int32_t child = 1; child <= count; child++, time_ns += step_us * NS_PER_US) {
		struct record record = record_of(RECORD_FORK, time_ns);
		record.tid = parent + child;
		record.task.parent_tid = parent;
		spawners_note(&engine.spawners, &record);
		record.kind = RECORD_EXIT;
		spawners_note(&engine.spawners, &record);
	}
	spawners_review(&engine.spawners, time_ns);
	return script_tracker(-1);
}

START_TEST(one_burst_gets_no_guard_but_a_second_does)
{
	const struct recorder_options options = script_options("cpu-clock");
	start((struct script){0}, &options);
	ck_assert_ptr_null(churn(LAUNCHER, 100, 1000, 100));
	ck_assert_ptr_nonnull(churn(LAUNCHER, 2, 1500, 100));
	finish();
}
END_TEST

START_TEST(a_program_does_not_keep_its_launchers_guard)
{
	const struct recorder_options options = script_options("cpu-clock");
	start((struct script){0}, &options);
	ck_assert_ptr_nonnull(churn(LAUNCHER, 30, 1000, 1000));
	spawners_note_exec(&engine.spawners, LAUNCHER, 1100 * NS_PER_MS);
	ck_assert_ptr_null(churn(LAUNCHER, 30, 1050, 1000));
	ck_assert_ptr_nonnull(churn(LAUNCHER, 30, 1200, 1000));
	finish();
}
END_TEST

UNIT_TESTS(one_burst_gets_no_guard_but_a_second_does, a_program_does_not_keep_its_launchers_guard,
	   a_sample_has_a_price_on_either_kind_of_core,
	   rings_that_take_all_locked_memory_leave_a_price_and_no_warning,
	   a_small_ring_is_named_once_when_it_loses_samples,
	   only_a_thread_whose_children_keep_exiting_is_guarded)
