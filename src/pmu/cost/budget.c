/* --max-overhead. Rates go by the estimate on any kernel, because it includes the interrupt. */
#include <math.h>

#include "pmu/engine.h"

/* Lowered rates aim this far into the budget, to leave room for the estimate's error. */
static const double AIM = 0.6;
/* The budget is judged over at least this much of the target's CPU time. */
static const uint64_t WINDOW_NS = 50 * NS_PER_MS;
/* One sample more or less must not decide. */
static const uint64_t FEWEST_SAMPLES = 32;

static double budget_of(const struct engine *engine)
{
	return engine->options.max_overhead_percent / 100;
}

static bool can_slow(const struct event *event)
{
	/* Every wait must be seen, or the others would be weighted wrongly. */
	return !event->off_cpu && !(event->attr.freq && event->attr.sample_freq == 1);
}

/* Samples for each second of CPU time, where the attr alone decides that; otherwise 0. */
static double steady_rate_hz(const struct event *event)
{
	const double setting = (double)event->attr.sample_period;
	if (event->attr.freq)
		return event_is_clock(event) || event_is_hardware(event) ? setting : 0;
	return event_is_clock(event) ? (double)NS_PER_S / setting : 0;
}

double budget_ceiling(const double *shares, size_t count, double total)
{
	/* What the cheap events leave over goes to the others, which may then be cheap too. */
	double ceiling = 0;
	for (size_t turn = 0; turn <= count; turn++) {
		double left = total;
		size_t dear = 0;
		for (size_t index = 0; index < count; index++) {
			dear += shares[index] > ceiling;
			left -= shares[index] > ceiling ? 0 : shares[index];
		}
		if (!dear || left / (double)dear <= ceiling)
			break;
		ceiling = left / (double)dear;
	}
	return ceiling;
}

static void slow(struct engine *engine, struct event *event, double factor)
{
	struct perf_event_attr *attr = &event->attr;
	const double setting = (double)attr->sample_period;
	attr->sample_period = (uint64_t)(attr->freq ? fmax(setting * factor, 1)
						    : fmin(ceil(setting / factor), 1e15));
	if (event_is_companion(event))
		return;
	const bool in_time = !attr->freq && event_is_clock(event);
	queue_notice(&engine->queue,
		     "The rate of %s was lowered to %s%s%s for --max-overhead %g, and is not "
		     "raised again.",
		     event->name, attr->freq ? "" : "one sample in ",
		     (in_time ? units_duration : units_count)(attr->sample_period).text,
		     attr->freq ? " Hz" : "", engine->options.max_overhead_percent);
}

/* `shares` is what each event costs at its present rate, as a part of the target's CPU time. */
static bool slow_the_dearest(struct engine *engine, const double *shares)
{
	double sum = 0;
	for (size_t number = 0; number < engine->events.count; number++)
		sum += shares[number];
	if (sum <= budget_of(engine) * (1 + AIM) / 2)
		return false;
	const double ceiling =
		budget_ceiling(shares, engine->events.count, budget_of(engine) * AIM);
	for (size_t number = 0; number < engine->events.count; number++)
		/* A rate that is about right is not worth another notice. */
		if (shares[number] > ceiling * 1.1)
			slow(engine, &engine->events.items[number], ceiling / shares[number]);
	return true;
}

void budget_start(struct engine *engine)
{
	if (!(budget_of(engine) > 0))
		return;
	/* A budget holds from the first sample, which is worth a few milliseconds' wait. */
	prices_renew(&engine->prices);
	prices_wait(&engine->prices);
	AUTO_FREE double *shares = memory_zeroed(engine->events.count, sizeof *shares);
	for (size_t number = 0; number < engine->events.count; number++) {
		const struct event *event = &engine->events.items[number];
		const uint64_t sample_ns = prices_sample_ns(&engine->prices, number);
		if (sample_ns == UNKNOWN)
			queue_notice(&engine->queue,
				     "The cost of %s could not be measured, so --max-overhead "
				     "leaves it out until it can be.",
				     event->name);
		else if (can_slow(event))
			shares[number] =
				steady_rate_hz(event) * (double)sample_ns / (double)NS_PER_S;
	}
	slow_the_dearest(engine, shares);
}

bool budget_hold(struct engine *engine)
{
	const uint64_t window_ns = engine->cpu_ns - engine->cpu_before_ns;
	if (!(budget_of(engine) > 0) || window_ns < WINDOW_NS)
		return false;
	prices_renew(&engine->prices);
	AUTO_FREE double *shares = memory_zeroed(engine->events.count, sizeof *shares);
	uint64_t samples = 0;
	for (size_t number = 0; number < engine->events.count; number++) {
		const uint64_t taken =
			engine->costs[number].samples.count - engine->costs[number].samples_before;
		const uint64_t sample_ns = prices_sample_ns(&engine->prices, number);
		if (sample_ns == UNKNOWN || !can_slow(&engine->events.items[number]))
			continue;
		samples += taken;
		shares[number] = (double)(taken * sample_ns) / (double)window_ns;
	}
	if (samples < FEWEST_SAMPLES)
		return false;
	for (size_t number = 0; number < engine->events.count; number++)
		engine->costs[number].samples_before = engine->costs[number].samples.count;
	engine->cpu_before_ns = engine->cpu_ns;
	return slow_the_dearest(engine, shares);
}

void budget_check(struct engine *engine, const struct cost_record *cost, bool closing)
{
	const double allowed_ns = budget_of(engine) * (double)engine->cpu_ns;
	if (!(allowed_ns > 0) || engine->cpu_ns < WINDOW_NS || engine->told_over_budget)
		return;
	double spent_ns = 0;
	for (size_t part = 0; part < COST_PART_COUNT; part++)
		spent_ns += cost->ns[part] == UNKNOWN ? 0 : (double)cost->ns[part];
	const double other_ns =
		spent_ns -
		(cost->ns[COST_SAMPLING] == UNKNOWN ? 0 : (double)cost->ns[COST_SAMPLING]);
	/* Until the end, a lowered rate may still make up for the samples. */
	if (spent_ns <= allowed_ns || (!closing && other_ns <= allowed_ns))
		return;
	engine->told_over_budget = true;
	queue_notice(
		&engine->queue, "The cost went over --max-overhead %g. %s",
		engine->options.max_overhead_percent,
		other_ns > spent_ns / 3
			? "Context switches and other side-band records cost the same at any rate."
			: "A rate is lowered only after an event has come too fast, and off-cpu's "
			  "never. Start with a lower one, with -F or -c.");
}
