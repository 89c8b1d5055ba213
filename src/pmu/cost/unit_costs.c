#include "pmu/cost/unit_costs.h"

#include "core/base/log.h"
#include "core/base/thread.h"
#include "pmu/cost/measure_sample.h"

enum {
	/* ptop's own start can disturb one measurement by half. */
	FIRST_MEASUREMENTS = 3,
	FIRST_PAUSE_MS = 250,
	/* The pause doubles up to half a minute. */
	MOST_DOUBLINGS = 7,
};

void unit_costs_init(struct unit_costs *costs, const struct kernel *kernel, bool patched,
		     const event_list *events)
{
	*costs = (struct unit_costs){.kernel = kernel, .patched = patched, .events = events};
	ARRAY_EXTEND(&costs->samples, events->count);
	ARRAY_EACH(sample, &costs->samples)
		sample->whole.ns = sample->untimed.ns = UNKNOWN;
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++)
		costs->operations[operation].ns = UNKNOWN;
}

void unit_costs_deinit(struct unit_costs *costs)
{
	unit_costs_wait(costs);
	ARRAY_FREE(&costs->samples);
}

void unit_costs_include_operations(struct unit_costs *costs)
{
	if (costs->measuring || costs->measures_operations)
		return;
	costs->measures_operations = true;
	costs->next_round_ns = costs->rounds = 0;
}

static void add_measurement(struct unit_cost *cost, uint64_t ns)
{
	if (ns != UNKNOWN)
		cost->latest_ns[cost->measurements++ % UNIT_COST_MEASUREMENTS] = ns;
}

/* The mean, without the highest and the lowest if that leaves any. */
static uint64_t trimmed_mean_ns(const struct unit_cost *cost)
{
	const size_t count = MIN(cost->measurements, UNIT_COST_MEASUREMENTS);
	uint64_t total_ns = 0;
	uint64_t lowest_ns = UINT64_MAX;
	uint64_t highest_ns = 0;
	for (size_t index = 0; index < count; index++) {
		total_ns += cost->latest_ns[index];
		lowest_ns = MIN(lowest_ns, cost->latest_ns[index]);
		highest_ns = MAX(highest_ns, cost->latest_ns[index]);
	}
	if (count > 2)
		return (total_ns - lowest_ns - highest_ns) / (count - 2);
	return count ? total_ns / count : UNKNOWN;
}

static void update_sample(const struct unit_costs *costs, struct sample_unit_cost *sample)
{
	for (size_t times = sample->whole.measurements ? 1 : FIRST_MEASUREMENTS; times--;) {
		const struct sample_cost cost =
			measure_sample(costs->kernel, &sample->event, costs->patched);
		add_measurement(&sample->whole, cost.whole_ns);
		add_measurement(&sample->untimed, cost.untimed_ns);
	}
	sample->untimed.ns = trimmed_mean_ns(&sample->untimed);
	sample->whole.ns = trimmed_mean_ns(&sample->whole);
	log_line("cost: %s: time for one sample: %s", sample->event.name,
		 units_duration(sample->whole.ns).text);
}

static void update_operations(struct unit_costs *costs)
{
	static const char *const NAMES[OPERATION_COUNT] = {"switch", "handover", "birth",
							   "mapping"};
	for (size_t times = costs->operations->measurements ? 1 : FIRST_MEASUREMENTS; times--;) {
		uint64_t ns[OPERATION_COUNT] = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
		costs->benchmark.run(costs->benchmark.context, ns);
		/* Inheriting events is never free, so 0 means that noise hid the cost. */
		ns[OPERATION_BIRTH] = ns[OPERATION_BIRTH] ?: UNKNOWN;
		for (size_t operation = 0; operation < OPERATION_COUNT; operation++)
			add_measurement(&costs->operations[operation], ns[operation]);
	}
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++) {
		struct unit_cost *cost = &costs->operations[operation];
		cost->ns = trimmed_mean_ns(cost);
		log_line("cost: time for one %s with %zu events: %s", NAMES[operation],
			 costs->benchmark.event_count, units_duration(cost->ns).text);
	}
}

static bool is_tracepoint(const struct sample_unit_cost *sample)
{
	return sample->event.encodings[0].type == PERF_TYPE_TRACEPOINT;
}

static void *run_round(void *context)
{
	struct unit_costs *costs = context;
	ARRAY_EACH(sample, &costs->samples) {
		/* They all cost the same, and a wildcard can name hundreds. */
		if (sample > costs->samples.items && is_tracepoint(sample) &&
		    is_tracepoint(sample - 1)) {
			sample->untimed.ns = sample[-1].untimed.ns;
			sample->whole.ns = sample[-1].whole.ns;
		} else {
			update_sample(costs, sample);
		}
	}
	if (costs->measures_operations)
		update_operations(costs);
	costs->measuring = false;
	return NULL;
}

void unit_costs_update(struct unit_costs *costs)
{
	const uint64_t now_ns = clock_now_ns();
	if (now_ns < costs->next_round_ns || costs->measuring)
		return;
	unit_costs_wait(costs);
	costs->samples.count = costs->events->count;
	for (size_t number = 0; number < costs->samples.count; number++)
		costs->samples.items[number].event = costs->events->items[number];
	costs->next_round_ns =
		now_ns + (FIRST_PAUSE_MS * NS_PER_MS << MIN(costs->rounds, MOST_DOUBLINGS));
	costs->rounds++;
	costs->measuring = true;
	struct error ignored;
	costs->has_thread =
		thread_start(&costs->thread, "ptop-calibrate", run_round, costs, &ignored);
	if (!costs->has_thread)
		costs->measuring = false;
}

void unit_costs_wait(struct unit_costs *costs)
{
	if (costs->has_thread)
		pthread_join(costs->thread, NULL);
	costs->has_thread = false;
}
