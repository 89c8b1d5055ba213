/* The cost, and what is said of small rings, on machines that a script stands in for. */
#include <unistd.h>

#include "support/scripted_collector.h"

static bool emit_sample(void)
{
	const struct perf_event_attr attr =
		event_attr(events.items, (size_t)event_encoding_on(events.items, 0));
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
	collector_stop();
	struct outcome outcome = {.sampling_ns = UNKNOWN};
	for (struct record record; queue_take(&queue, &record) == SOURCE_RECORD;) {
		if (record.kind == RECORD_COST)
			outcome.sampling_ns = record.cost.ns[COST_SAMPLING];
		outcome.ring_notices +=
			record.kind == RECORD_NOTICE && strstr(record.notice.text, "ulimit -l");
	}
	collector_finish();
	return outcome;
}

START_TEST(a_sample_has_a_cost_on_either_kind_of_core)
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
		collector_start((struct script){.pmu = MACHINES[index / 2].pmu,
						.interrupts = true,
						.own_cpu = index % 2 ? 2 : 0},
				&options);
		ck_assert(emit_sample());
		const uint64_t ns = finish().sampling_ns;
		ck_assert_msg(ns && ns != UNKNOWN, "no cost in case %zu", index);
	}
}
END_TEST

/* As sixteen rings of 1 MiB do under the usual limit of 8 MiB. */
static void start_with_rings_that_fill_the_limit(uint64_t ring_bytes)
{
	struct recorder_options options = script_options("cycles");
	options.call_graph = CALL_GRAPH_DWARF;
	const size_t limit = SCRIPT_CPUS * (ring_bytes + (size_t)sysconf(_SC_PAGESIZE));
	collector_start(
		(struct script){.pmu = PMU_INTEL, .interrupts = true, .locked_limit_bytes = limit},
		&options);
	ARRAY_EACH(buffer, &collector.intake.losses.buffers)
		ck_assert_uint_eq((*buffer)->size_bytes, ring_bytes);
}

START_TEST(rings_that_take_all_locked_memory_leave_a_cost_and_no_warning)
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
		collector_drain(&collector);
	}
	ck_assert_uint_eq(finish().ring_notices, 1);
}
END_TEST

/* Noise hides the cost in all measurements but the second. */
static void measure_noisily(const void *context, uint64_t ns[OPERATION_COUNT])
{
	static int count;
	(void)context;
	ns[OPERATION_BIRTH] = ns[OPERATION_MAPPING] = ++count == 2 ? 30000 : 0;
}

START_TEST(a_birth_that_seems_free_is_not_counted_as_a_measurement)
{
	CLEANUP(unit_costs_deinit) struct unit_costs costs;
	unit_costs_init(&costs, NULL, false, &events);
	costs.benchmark.run = measure_noisily;
	unit_costs_include_operations(&costs);
	unit_costs_update(&costs);
	unit_costs_wait(&costs);
	ck_assert_uint_eq(costs.operations[OPERATION_BIRTH].ns, 30000);
	ck_assert_uint_eq(costs.operations[OPERATION_MAPPING].ns, 0);
}
END_TEST

UNIT_TESTS(a_birth_that_seems_free_is_not_counted_as_a_measurement,
	   a_sample_has_a_cost_on_either_kind_of_core,
	   rings_that_take_all_locked_memory_leave_a_cost_and_no_warning,
	   a_small_ring_is_named_once_when_it_loses_samples)
