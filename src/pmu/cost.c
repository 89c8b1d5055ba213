/* What sampling costs the target: the estimate, or a patched kernel's measurement. */
#include "pmu/engine.h"

void cost_init(struct engine *engine)
{
	engine->costs = memory_zeroed(engine->events.count, sizeof *engine->costs);
	prices_init(&engine->prices, engine->kernel, &engine->events);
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
	*cost = (struct cost_record){
		.count = {0, engine->side_band_records, UNKNOWN, UNKNOWN},
		.ns = {0, switches_cost_ns(engine, closing), UNKNOWN, UNKNOWN}};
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
	budget_check(engine, &record.cost, closing);
}
