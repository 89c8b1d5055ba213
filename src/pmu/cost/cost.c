/* What profiling costs the target: counts at their calibrated prices. A patched kernel measures a
 * part of that, and never the interrupts, the switches or the copying of events. */
#include "pmu/engine.h"

/* The operations are measured only once they may matter, going by these rough prices. */
static const uint64_t ROUGH_NS[OPERATION_COUNT] = {
	[OPERATION_SWITCH] = 10000,
	[OPERATION_HANDOVER] = 1000,
	[OPERATION_BIRTH] = 40000,
	[OPERATION_MAPPING] = 2000,
};
static const uint64_t LEAST_ROUGH_NS = 2 * NS_PER_MS;

enum {
	LEAST_ROUGH_PARTS = 400, /* Of the target's CPU time, one in so many. */
	/* By then a calibration that has given no price is not likely to. */
	HOPELESS_ROUNDS = 3,
};

void cost_init(struct engine *engine)
{
	engine->costs = memory_zeroed(engine->events.count, sizeof *engine->costs);
	prices_init(&engine->prices, engine->kernel, engine->sampling.patched, &engine->events);
}

void cost_deinit(struct engine *engine)
{
	prices_deinit(&engine->prices);
	free(engine->costs);
}

void cost_note(struct engine *engine, struct channel *channel, const struct record *record,
	       uint64_t stream_id)
{
	struct bill *bills = engine->operations;
	bills[OPERATION_BIRTH].count += record->kind == RECORD_FORK;
	bills[OPERATION_MAPPING].count += record->kind == RECORD_MMAP;
	if (record->kind != RECORD_SWITCH)
		return;
	engine->switches_out += record->context_switch.out;
	/* Between two heirs the kernel leaves the events running, and hands them over. */
	bills[OPERATION_HANDOVER].count += !record->context_switch.out &&
					   stream_id == channel->last_switch_stream &&
					   record->tid != channel->last_switch_tid;
	channel->last_switch_stream = stream_id;
	channel->last_switch_tid = record->tid;
}

void cost_retire_samplers(struct engine *engine)
{
	const struct cost_record cost = patches_read_cost(&engine->sampling);
	patches_add_cost(&engine->retired_cost, &cost, false);
}

/* Charges what is new at today's price, and returns the total: UNKNOWN while there is no price. */
static uint64_t charge(struct bill *bill, uint64_t price_ns)
{
	if (bill->count > bill->priced_count) {
		if (price_ns == UNKNOWN)
			return UNKNOWN;
		bill->ns += (bill->count - bill->priced_count) * price_ns;
		bill->priced_count = bill->count;
	}
	return bill->ns;
}

static uint64_t sum_if_known(uint64_t first, uint64_t second)
{
	return first == UNKNOWN || second == UNKNOWN ? UNKNOWN : first + second;
}

static bool operations_matter(const struct engine *engine)
{
	uint64_t rough_ns = 0;
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++)
		rough_ns += engine->operations[operation].count * ROUGH_NS[operation];
	return engine->scope.kind != TARGET_CPUS &&
	       rough_ns >= MAX(LEAST_ROUGH_NS, engine->cpu_ns / LEAST_ROUGH_PARTS);
}

/* Starts a measurement if one is due. With `closing`, only for a missing price, and waits for it.
 */
static void renew_prices(struct engine *engine, bool closing)
{
	struct prices *prices = &engine->prices;
	bool wanted = false;
	bool missing = false;
	for (size_t number = 0; number < engine->events.count; number++) {
		const struct bill *samples = &engine->costs[number].samples;
		const bool has_new = samples->count > samples->priced_count;
		wanted |= has_new;
		missing |= has_new && prices_sample_ns(prices, number) == UNKNOWN;
	}
	if (operations_matter(engine)) {
		wanted = true;
		missing |= prices->operations[OPERATION_SWITCH].ns == UNKNOWN;
		if (closing)
			prices_wait(prices);
		if (!prices->target.columns.count)
			prices_add_operations(prices, &engine->tracking, &engine->sampling,
					      &engine->spawners.guard);
	}
	if (closing ? missing : wanted)
		prices_renew(prices);
	if (closing && missing)
		prices_wait(prices);
}

static struct cost_record estimate(struct engine *engine)
{
	struct bill *bills = engine->operations;
	struct cost_record cost = {.count = {[COST_SIDE_BAND] = engine->side_band_records,
					     [COST_MULTIPLEXING] = UNKNOWN,
					     [COST_BIRTHS] = bills[OPERATION_BIRTH].count},
				   .ns[COST_MULTIPLEXING] = UNKNOWN};
	for (size_t number = 0; number < engine->events.count; number++) {
		struct bill *samples = &engine->costs[number].samples;
		cost.count[COST_SAMPLING] += samples->count;
		cost.ns[COST_SAMPLING] = sum_if_known(
			cost.ns[COST_SAMPLING],
			charge(samples, engine->prices.events.items[number].untimed.ns));
	}
	for (size_t operation = 0; operation < OPERATION_COUNT; operation++) {
		uint64_t *ns =
			&cost.ns[operation == OPERATION_BIRTH ? COST_BIRTHS : COST_SIDE_BAND];
		*ns = sum_if_known(
			*ns, charge(&bills[operation], engine->prices.operations[operation].ns));
	}
	return cost;
}

static struct cost_record add_measured(const struct engine *engine,
				       const struct cost_record *estimated)
{
	struct cost_record cost = patches_read_cost(&engine->sampling);
	const struct cost_record tracking = patches_read_cost(&engine->tracking);
	patches_add_cost(&cost, &engine->retired_cost, false);
	patches_add_cost(&cost, &tracking, true);
	for (size_t part = 0; part < COST_PART_COUNT; part++) {
		/* Samples were priced without what the kernel times, and the rest with it. */
		const uint64_t ns = estimated->ns[part];
		const uint64_t both_ns = part == COST_SAMPLING ? 0 : MIN(ns, cost.ns[part]);
		cost.estimated_ns[part] = ns == UNKNOWN ? UNKNOWN : ns - both_ns;
		cost.ns[part] += ns == UNKNOWN ? 0 : ns - both_ns;
	}
	cost.count[COST_BIRTHS] = estimated->count[COST_BIRTHS];
	cost.ns[COST_BIRTHS] = estimated->ns[COST_BIRTHS];
	return cost;
}

void cost_report(struct engine *engine, bool closing)
{
	/* The counter has the switches whose records were lost, or are off. */
	const uint64_t switches = MAX(engine->switches_out, polling_switches(engine));
	struct bill *bills = engine->operations;
	bills[OPERATION_SWITCH].count = switches - MIN(switches, bills[OPERATION_HANDOVER].count);
	renew_prices(engine, closing);

	struct record record = record_of(RECORD_COST, 0);
	record.cost = estimate(engine);
	const bool patched = engine->sampling.patched;
	const bool priced = record.cost.ns[COST_SAMPLING] != UNKNOWN;
	const bool whole =
		priced && (record.cost.ns[COST_SIDE_BAND] != UNKNOWN || !operations_matter(engine));
	/* A part of the cost is told, and called so, only if no more is to be had. */
	const bool final = closing || engine->prices.rounds > HOPELESS_ROUNDS;
	if (!whole && !(final && (priced || patched)))
		return;
	if (patched)
		record.cost = add_measured(engine, &record.cost);
	/* The wait for the calibration is no part of the run. */
	record.time_ns = closing ? engine->end_ns : clock_now_ns();
	queue_push(&engine->queue, LANE_UNBOUNDED, &record);
	budget_check(engine, &record.cost, closing);
}
