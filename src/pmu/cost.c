/* What sampling costs the target: the estimate or a patched kernel's measurement, and the budget
 * of --max-overhead. The budget always goes by the estimate, which includes the interrupt. */
#include <math.h>

#include "core/base/thread.h"
#include "pmu/calibrate.h"
#include "pmu/engine.h"

/* A lowered rate aims this far into the budget, to leave room for the estimate's error. */
static const double BUDGET_AIM = 0.7;
/* The budget is judged over at least this much of the target's CPU time. */
static const uint64_t WINDOW_NS = 50 * NS_PER_MS;

static void *calibrate_all(void *context)
{
	struct engine *engine = context;
	/* Events of one sort cost the same, and a wildcard can name hundreds. */
	for (size_t number = 0; number < engine->calibrated.count; number++) {
		const struct event *event = &engine->calibrated.items[number];
		const bool as_before = number && event->encodings[0].type == PERF_TYPE_TRACEPOINT &&
				       event[-1].encodings[0].type == PERF_TYPE_TRACEPOINT;
		engine->costs[number].sample_ns =
			as_before ? engine->costs[number - 1].sample_ns
				  : calibrate_sample_ns(engine->kernel, event);
	}
	return NULL;
}

static void copy_events(struct engine *engine)
{
	ARRAY_EACH(event, &engine->events)
		ARRAY_PUSH(&engine->calibrated, *event);
}

/* Samples for each second of CPU time, where the attr alone decides that; otherwise 0. */
static double steady_rate_hz(const struct event *event)
{
	const double setting = (double)event->attr.sample_period;
	return event->attr.freq ? setting : event_is_clock(event) ? (double)NS_PER_S / setting : 0;
}

static bool can_slow(const struct event *event)
{
	/* Every wait must be seen, or the others would be weighted wrongly. */
	return !event->off_cpu && !(event->attr.freq && event->attr.sample_freq == 1);
}

/* `share` is what the present rates cost, as a fraction of the target's CPU time. */
static bool slow_down(struct engine *engine, double share)
{
	const double budget = engine->options.max_overhead_percent / 100;
	const double factor = budget * BUDGET_AIM / share;
	bool changed = false;
	ARRAY_EACH(event, &engine->events) {
		if (share <= budget * (1 + BUDGET_AIM) / 2 || !can_slow(event))
			continue;
		const double setting = (double)event->attr.sample_period;
		event->attr.sample_period =
			(uint64_t)(event->attr.freq ? fmax(setting * factor, 1)
						    : fmin(ceil(setting / factor), 1e15));
		queue_notice(&engine->queue,
			     "The rate of %s was lowered to keep the cost under %s.", event->name,
			     units_percent(budget * 100).text);
		changed = true;
	}
	return changed;
}

void cost_init(struct engine *engine)
{
	engine->costs = memory_zeroed(engine->events.count, sizeof *engine->costs);
	for (size_t number = 0; number < engine->events.count; number++)
		engine->costs[number].sample_ns = UNKNOWN;
	if (!(engine->options.max_overhead_percent > 0))
		return;
	/* A budget holds from the first sample, which is worth a few milliseconds' wait. */
	copy_events(engine);
	calibrate_all(engine);
	engine->calibration = CALIBRATION_OVER;
	double share = 0;
	ARRAY_EACH(event, &engine->events) {
		const uint64_t sample_ns = engine->costs[event - engine->events.items].sample_ns;
		if (sample_ns == UNKNOWN)
			queue_notice(
				&engine->queue,
				"The cost of %s could not be measured, so --max-overhead leaves "
				"it out.",
				event->name);
		else if (event_is_clock(event) || event_is_hardware(event))
			share += steady_rate_hz(event) * (double)sample_ns / (double)NS_PER_S;
	}
	if (share > 0)
		slow_down(engine, share);
}

static void start_calibration(struct engine *engine)
{
	if (engine->calibration != CALIBRATION_DUE)
		return;
	struct error ignored;
	copy_events(engine);
	engine->calibration =
		thread_start(&engine->calibrator, "ptop-calibrate", calibrate_all, engine, &ignored)
			? CALIBRATION_STARTED
			: CALIBRATION_OVER;
}

static void wait_for_calibration(struct engine *engine)
{
	if (engine->calibration == CALIBRATION_STARTED)
		pthread_join(engine->calibrator, NULL);
	engine->calibration = CALIBRATION_OVER;
}

void cost_deinit(struct engine *engine)
{
	wait_for_calibration(engine);
	ARRAY_FREE(&engine->calibrated);
	free(engine->costs);
}

void cost_retire_samplers(struct engine *engine)
{
	const struct cost_record cost = patches_read_cost(&engine->sampling);
	patches_add_cost(&engine->retired_cost, &cost, false);
}

static struct cost_record measure(const struct engine *engine)
{
	struct cost_record cost = patches_read_cost(&engine->sampling);
	const struct cost_record tracking = patches_read_cost(&engine->tracking);
	patches_add_cost(&cost, &engine->retired_cost, false);
	patches_add_cost(&cost, &tracking, true);
	return cost;
}

static bool estimate(struct engine *engine, bool closing, struct cost_record *cost)
{
	*cost = (struct cost_record){.count = {0, engine->side_band_records, UNKNOWN},
				     .ns = {0, switches_cost_ns(engine, closing), UNKNOWN}};
	for (size_t number = 0; number < engine->events.count; number++) {
		const struct event_cost *event = &engine->costs[number];
		if (!event->samples)
			continue;
		start_calibration(engine);
		if (closing)
			wait_for_calibration(engine);
		const uint64_t sample_ns = event->sample_ns;
		if (sample_ns == UNKNOWN)
			return false;
		cost->count[COST_SAMPLING] += event->samples;
		cost->ns[COST_SAMPLING] += event->samples * sample_ns;
	}
	return true;
}

void cost_report(struct engine *engine, bool closing)
{
	struct record record = record_of(RECORD_COST, 0);
	if (engine->sampling.patched)
		record.cost = measure(engine);
	else if (!estimate(engine, closing, &record.cost))
		return;
	/* The wait for the calibration is no part of the run. */
	record.time_ns = closing ? engine->end_ns : clock_now_ns();
	queue_push(&engine->queue, LANE_UNBOUNDED, &record);
}

bool cost_hold_budget(struct engine *engine)
{
	const uint64_t window_ns = engine->cpu_ns - engine->cpu_before_ns;
	if (!(engine->options.max_overhead_percent > 0) || window_ns < WINDOW_NS)
		return false;
	uint64_t samples = 0;
	uint64_t cost_ns = 0;
	for (size_t number = 0; number < engine->events.count; number++) {
		const struct event_cost *event = &engine->costs[number];
		if (event->sample_ns == UNKNOWN || !can_slow(&engine->events.items[number]))
			continue;
		samples += event->samples - event->samples_before;
		cost_ns += (event->samples - event->samples_before) * event->sample_ns;
	}
	/* One sample more or less must not decide. */
	if (samples < 32)
		return false;
	for (size_t number = 0; number < engine->events.count; number++)
		engine->costs[number].samples_before = engine->costs[number].samples;
	engine->cpu_before_ns = engine->cpu_ns;
	return slow_down(engine, (double)cost_ns / (double)window_ns);
}
