/* What sampling costs the target: the estimate or a patched kernel's measurement, and the budget
 * of --max-overhead. The budget always goes by the estimate, which includes the interrupt. */
#include <math.h>

#include "pmu/engine.h"

/* A lowered rate aims this far into the budget, to leave room for the estimate's error. */
static const double BUDGET_AIM = 0.6;
/* The budget is judged over at least this much of the target's CPU time. */
static const uint64_t WINDOW_NS = 50 * NS_PER_MS;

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
	prices_init(&engine->prices, engine->kernel, &engine->events);
	if (!(engine->options.max_overhead_percent > 0))
		return;
	/* A budget holds from the first sample, which is worth a few milliseconds' wait. */
	prices_renew(&engine->prices);
	prices_wait(&engine->prices);
	double share = 0;
	ARRAY_EACH(event, &engine->events) {
		const uint64_t sample_ns =
			prices_sample_ns(&engine->prices, (size_t)(event - engine->events.items));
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

void cost_deinit(struct engine *engine)
{
	prices_deinit(&engine->prices);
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

static uint64_t current_price_ns(struct engine *engine, size_t event, bool closing)
{
	const bool known = prices_sample_ns(&engine->prices, event) != UNKNOWN;
	if (!closing || !known)
		prices_renew(&engine->prices);
	if (closing && !known)
		prices_wait(&engine->prices);
	return prices_sample_ns(&engine->prices, event);
}

static bool estimate(struct engine *engine, bool closing, struct cost_record *cost)
{
	*cost = (struct cost_record){.count = {0, engine->side_band_records, UNKNOWN},
				     .ns = {0, switches_cost_ns(engine, closing), UNKNOWN}};
	for (size_t number = 0; number < engine->events.count; number++) {
		struct event_cost *event = &engine->costs[number];
		if (event->samples > event->priced_samples) {
			const uint64_t sample_ns = current_price_ns(engine, number, closing);
			if (sample_ns == UNKNOWN)
				return false;
			event->priced_ns += (event->samples - event->priced_samples) * sample_ns;
			event->priced_samples = event->samples;
		}
		cost->count[COST_SAMPLING] += event->samples;
		cost->ns[COST_SAMPLING] += event->priced_ns;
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
		const uint64_t sample_ns = current_price_ns(engine, number, false);
		if (sample_ns == UNKNOWN || !can_slow(&engine->events.items[number]))
			continue;
		samples += event->samples - event->samples_before;
		cost_ns += (event->samples - event->samples_before) * sample_ns;
	}
	/* One sample more or less must not decide. */
	if (samples < 32)
		return false;
	for (size_t number = 0; number < engine->events.count; number++)
		engine->costs[number].samples_before = engine->costs[number].samples;
	engine->cpu_before_ns = engine->cpu_ns;
	return slow_down(engine, (double)cost_ns / (double)window_ns);
}
