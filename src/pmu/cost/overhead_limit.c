#include "pmu/cost/overhead_limit.h"

#include <math.h>

/* Lowered rates aim for this part of the limit, to leave room for the estimate's error. */
static const double AIM = 0.6;
/* A window has at least this much of the target's CPU time, and this many samples. */
static const uint64_t WINDOW_NS = 50 * NS_PER_MS;
static const uint64_t WINDOW_SAMPLES = 32;

static bool can_slow(const struct event *event)
{
	/* Every wait must be seen, or the others would be weighted wrongly. */
	return !event_waits(event) && !(event->attr.freq && event->attr.sample_freq == 1);
}

/* Samples for each second of CPU time, where the attr alone decides that; otherwise 0. */
static double steady_rate_hz(const struct event *event)
{
	if (event->attr.freq)
		return event_is_clock(event) || event_is_hardware(event)
			       ? (double)event->attr.sample_freq
			       : 0;
	return event_is_clock(event) ? (double)NS_PER_S / (double)event->attr.sample_period : 0;
}

double overhead_limit_cap(const double *shares, size_t count, double total)
{
	/* What events under the cap do not use raises it, which may bring others under it. */
	double cap = 0;
	for (size_t turn = 0; turn <= count; turn++) {
		double left = total;
		size_t expensive = 0;
		for (size_t index = 0; index < count; index++) {
			expensive += shares[index] > cap;
			left -= shares[index] > cap ? 0 : shares[index];
		}
		if (!expensive || left / (double)expensive <= cap)
			break;
		cap = left / (double)expensive;
	}
	return cap;
}

static void scale_rate(const struct overhead_limit *limit, struct event *event, double factor)
{
	struct perf_event_attr *attr = &event->attr;
	if (attr->freq)
		attr->sample_freq = (uint64_t)fmax((double)attr->sample_freq * factor, 1);
	else
		attr->sample_period =
			(uint64_t)fmin(ceil((double)attr->sample_period / factor), 1e15);
	if (event_is_companion(event))
		return;
	const bool in_time = !attr->freq && event_is_clock(event);
	queue_notice(limit->notices,
		     "The rate of %s was lowered to %s%s%s for --max-overhead %g, and is not "
		     "raised again.",
		     event->name, attr->freq ? "" : "one sample in ",
		     (in_time ? units_duration : units_count)(attr->sample_period).text,
		     attr->freq ? " Hz" : "", limit->percent);
}

/* `shares` is what each event costs at its present rate, as a part of the target's CPU time. */
static bool slow_expensive_events(const struct overhead_limit *limit, const double *shares)
{
	const size_t count = limit->events->count;
	double sum = 0;
	for (size_t number = 0; number < count; number++)
		sum += shares[number];
	if (sum <= limit->percent / 100 * (1 + AIM) / 2)
		return false;
	const double cap = overhead_limit_cap(shares, count, limit->percent / 100 * AIM);
	for (size_t number = 0; number < count; number++)
		/* A rate that is about right is not worth another notice. */
		if (shares[number] > cap * 1.1)
			scale_rate(limit, &limit->events->items[number], cap / shares[number]);
	return true;
}

void overhead_limit_init(struct overhead_limit *limit, double percent, event_list *events,
			 const struct cost_counts *counts, struct unit_costs *units,
			 struct queue *notices)
{
	*limit = (struct overhead_limit){
		percent, events,  counts,
		units,   notices, .window_samples = memory_zeroed(events->count, sizeof(uint64_t))};
	if (!(percent > 0))
		return;
	/* The limit holds from the first sample, which is worth a few milliseconds' wait. */
	unit_costs_update(units);
	unit_costs_wait(units);
	AUTO_FREE double *shares = memory_zeroed(events->count, sizeof *shares);
	for (size_t number = 0; number < events->count; number++) {
		const struct event *event = &events->items[number];
		const uint64_t sample_ns = units->samples.items[number].whole.ns;
		if (sample_ns == UNKNOWN)
			queue_notice(notices,
				     "The cost of %s could not be measured, so --max-overhead "
				     "leaves it out until it can be.",
				     event->name);
		else if (can_slow(event))
			shares[number] =
				steady_rate_hz(event) * (double)sample_ns / (double)NS_PER_S;
	}
	slow_expensive_events(limit, shares);
}

void overhead_limit_deinit(struct overhead_limit *limit)
{
	free(limit->window_samples);
}

void overhead_limit_begin_window(struct overhead_limit *limit)
{
	memcpy(limit->window_samples, limit->counts->samples,
	       limit->events->count * sizeof(uint64_t));
	limit->window_cpu_ns = limit->counts->cpu_ns;
	limit->window_copy_ns = limit->counts->copy_ns;
}

/* What a BPF program has spent on one stack copy in this window, on average. */
static uint64_t mean_copy_ns(const struct overhead_limit *limit)
{
	uint64_t copies = 0;
	for (size_t number = 0; number < limit->events->count; number++)
		if (limit->events->items[number].attr.sample_stack_user)
			copies += limit->counts->samples[number] - limit->window_samples[number];
	return (limit->counts->copy_ns - limit->window_copy_ns) / MAX(copies, 1);
}

bool overhead_limit_lower_rates(struct overhead_limit *limit)
{
	const uint64_t window_ns = limit->counts->cpu_ns - limit->window_cpu_ns;
	if (!(limit->percent > 0) || window_ns < WINDOW_NS)
		return false;
	unit_costs_update(limit->units);
	AUTO_FREE double *shares = memory_zeroed(limit->events->count, sizeof *shares);
	uint64_t window_samples = 0;
	const uint64_t copy_ns = mean_copy_ns(limit);
	for (size_t number = 0; number < limit->events->count; number++) {
		const uint64_t taken =
			limit->counts->samples[number] - limit->window_samples[number];
		const uint64_t sample_ns = limit->units->samples.items[number].whole.ns;
		if (sample_ns == UNKNOWN || !can_slow(&limit->events->items[number]))
			continue;
		window_samples += taken;
		const bool copies = limit->events->items[number].attr.sample_stack_user;
		shares[number] =
			(double)(taken * (sample_ns + copies * copy_ns)) / (double)window_ns;
	}
	if (window_samples < WINDOW_SAMPLES)
		return false;
	overhead_limit_begin_window(limit);
	return slow_expensive_events(limit, shares);
}

void overhead_limit_warn(struct overhead_limit *limit, const struct cost_record *cost, bool last)
{
	const uint64_t cpu_ns = limit->counts->cpu_ns;
	const double allowed_ns = limit->percent / 100 * (double)cpu_ns;
	if (!(allowed_ns > 0) || cpu_ns < WINDOW_NS || limit->warned)
		return;
	double spent_ns = 0;
	double other_ns = 0;
	for (size_t part = 0; part < COST_PART_COUNT; part++) {
		const double ns = cost->ns[part] == UNKNOWN ? 0 : (double)cost->ns[part];
		spent_ns += ns;
		other_ns += part == COST_SAMPLING ? 0 : ns;
	}
	/* Until the end, a lowered rate may still make up for the samples. */
	if (spent_ns <= allowed_ns || (!last && other_ns <= allowed_ns))
		return;
	limit->warned = true;
	queue_notice(
		limit->notices, "The cost went over --max-overhead %g. %s", limit->percent,
		other_ns > spent_ns / 3
			? "Context switches and other side-band records cost the same at any rate."
			: "A rate is lowered only after an event has come too fast, and off-cpu's "
			  "never. Start with a lower one, with -F or -c.");
}
