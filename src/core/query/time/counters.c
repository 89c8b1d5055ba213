#include "core/query/time/counters.h"

#include <math.h>

#define SHORT_RANGE_NS (10 * NS_PER_S)

enum {
	MOST_THREADS_FOR_SWITCHES = 256
};

const struct metric_definition METRICS[METRIC_COUNT] = {
	[METRIC_CPU] = {"cpu_percent", "CPU", "of one core", "task-clock", NULL, 100},
	[METRIC_FAULTS] = {"faults_per_s", "page faults", "a second", "page-faults", NULL, 1e9},
	[METRIC_SWITCHES] = {"switches_per_s", "switches", "a second", "context-switches", NULL,
			     1e9},
	[METRIC_IPC] = {"ipc", "IPC", "instructions a cycle", "instructions", "cycles", 1},
	[METRIC_ITLB] = {"itlb_misses_per_1000", "iTLB misses", "per 1,000 instructions",
			 "iTLB-load-misses", "instructions", 1000},
	[METRIC_DTLB] = {"dtlb_misses_per_1000", "dTLB misses", "per 1,000 instructions",
			 "dTLB-load-misses", "instructions", 1000},
};

double known_share(uint64_t part, uint64_t whole)
{
	return part == UNKNOWN || whole == UNKNOWN ? (double)NAN : units_share(part, whole);
}

struct label metric_label(enum metric metric, double value)
{
	if (metric == METRIC_CPU || isnan(value))
		return units_percent(value);
	if (value >= 10 && value < 1e18)
		return units_count((uint64_t)(value + 0.5));
	return label_of("%.*f", METRICS[metric].per ? 2 : 1, value);
}

/* How much a counter grew within a range. */
struct amount {
	double total;         /* Scaled up for multiplexing. */
	uint64_t covered_ns;  /* The part of the range that has readings. 0 if nothing is known. */
	double counted_share; /* time_running / time_enabled */
};

static struct amount polled_amount(const struct profile *profile, const char *name,
				   struct range range)
{
	const struct counter *counter = ledger_counter(&profile->ledger, name);
	if (!counter)
		return (struct amount){0};
	const struct track_point growth =
		track_between(&counter->polled, range.from_ns, range.to_ns);
	const double total = (double)growth.values[COUNTER_VALUE];
	const uint64_t enabled_ns = growth.values[COUNTER_ENABLED_NS];
	const uint64_t running_ns = growth.values[COUNTER_RUNNING_NS];
	if (running_ns >= enabled_ns)
		return (struct amount){total, growth.time_ns, 1};
	if (!running_ns)
		return (struct amount){0};
	const double share = (double)running_ns / (double)enabled_ns;
	return (struct amount){total / share, growth.time_ns, share};
}

static struct amount scheduled_amount(const struct profile *profile, size_t value,
				      struct range range)
{
	return (struct amount){(double)schedule_total_between(&profile->schedule, value,
							      range.from_ns, range.to_ns),
			       range.to_ns - range.from_ns, 1};
}

static struct amount sampled_cpu(const struct profile *profile, struct range range)
{
	const struct history *history = &profile->history;
	size_t event = 0;
	while (event < profile->events.count &&
	       !event_role(profile->events.items[event].description.kind)->cpu_time)
		event++;
	if (event == profile->events.count || !profile->run.timed)
		return (struct amount){0};
	struct amount amount = {.covered_ns = range.to_ns - range.from_ns, .counted_share = 1};
	/* The last sample may be the last record too. */
	const uint64_t to_ns = range.to_ns < profile->duration_ns ? range.to_ns : UNKNOWN;
	if (profile->options.digest.wanted) {
		amount.total = (double)digest_between(&profile->digest, DIGEST_EVENT(event),
						      DIGEST_BUSY_PERIOD, range.from_ns, to_ns);
		return amount;
	}
	const size_t end = history_find(history, to_ns);
	for (size_t index = history_find(history, range.from_ns); index < end; index++) {
		const struct entry *entry = &history->entries.items[index];
		const struct sample_context *context = history_context(history, entry);
		if (context->event == event && profile->tasks.threads.items[context->thread].tid)
			amount.total += (double)entry->period;
	}
	return amount;
}

static struct amount cpu_amount(const struct profile *profile, struct range range)
{
	const struct ledger *ledger = &profile->ledger;
	const struct counter *clock = ledger_counter(ledger, METRICS[METRIC_CPU].counter);

	/* The clock of a whole CPU runs while it idles. */
	if (clock && clock->polled.points.count && !profile->run.system_wide)
		return polled_amount(profile, clock->name, range);
	if (ledger->target.points.count) {
		const struct track_point used =
			track_between(&ledger->target, range.from_ns, range.to_ns);
		return (struct amount){(double)used.values[TARGET_USER_NS] +
					       (double)used.values[TARGET_SYSTEM_NS],
				       used.time_ns, 1};
	}
	return profile->schedule.has_switches ? scheduled_amount(profile, TIME_RUNNING, range)
					      : sampled_cpu(profile, range);
}

uint64_t counters_cpu_ns(const struct profile *profile, struct range range)
{
	const struct amount amount = cpu_amount(profile, range);
	return amount.covered_ns && amount.total < 1e19 ? (uint64_t)amount.total : UNKNOWN;
}

/* The counter of switches reads 0 without privilege, as they happen in the kernel. */
static struct amount switches_amount(const struct profile *profile, struct range range)
{
	const struct counter *counter =
		ledger_counter(&profile->ledger, METRICS[METRIC_SWITCHES].counter);
	if (counter && track_at(&counter->polled, UINT64_MAX).values[COUNTER_VALUE])
		return polled_amount(profile, counter->name, range);
	return profile->schedule.has_switches || profile->run.has_switches
		       ? scheduled_amount(profile, TIME_SWITCHES, range)
		       : (struct amount){0};
}

static bool has_every_switch(const struct profile *profile)
{
	const struct schedule *schedule = &profile->schedule;
	if (!profile->run.has_switches || profile->run.system_wide || !schedule->has_switches ||
	    schedule->last_loss_ns || profile->ledger.latest_status.side_band_lost ||
	    schedule->points_after_thinning)
		return false;
	ARRAY_EACH(life, &schedule->lives)
		if (life->state == LIFE_RUNNABLE)
			return false;
	return true;
}

/* For a short range, context switches are more exact than counters that are read four times a
 * second. They cost a visit to every thread, and the screens ask for hundreds of ranges, so with
 * many threads the screens use the counters. */
static bool prefers_switches(const struct profile *profile, struct range range)
{
	const uint64_t length_ns = range.to_ns - range.from_ns;
	return length_ns && length_ns < MIN(SHORT_RANGE_NS, profile->duration_ns) &&
	       (profile->options.digest.wanted ||
		(profile->schedule.lives.count <= MOST_THREADS_FOR_SWITCHES &&
		 !profile->threads_pooled)) &&
	       has_every_switch(profile) &&
	       !schedule_was_polled(&profile->schedule, range.from_ns, range.to_ns);
}

static struct amount amount_of(const struct profile *profile, enum metric metric,
			       struct range range)
{
	if (metric != METRIC_CPU && metric != METRIC_SWITCHES)
		return polled_amount(profile, METRICS[metric].counter, range);
	if (prefers_switches(profile, range))
		return scheduled_amount(profile,
					metric == METRIC_CPU ? TIME_RUNNING : TIME_SWITCHES, range);
	return metric == METRIC_CPU ? cpu_amount(profile, range) : switches_amount(profile, range);
}

struct counter_reading counters_read(const struct profile *profile, enum metric metric,
				     struct range range)
{
	static const struct counter_reading NOT_MEASURED = {NAN, NAN};
	const struct amount amount = amount_of(profile, metric, range);
	if (!amount.covered_ns)
		return NOT_MEASURED;
	const double rate = METRICS[metric].factor * amount.total / (double)amount.covered_ns;
	if (!METRICS[metric].per)
		return (struct counter_reading){rate, 100 * amount.counted_share};
	const struct amount per = polled_amount(profile, METRICS[metric].per, range);
	if (!per.covered_ns || per.total <= 0)
		return NOT_MEASURED;
	return (struct counter_reading){rate * (double)per.covered_ns / per.total,
					100 * fmin(amount.counted_share, per.counted_share)};
}

double counters_value(const struct profile *profile, enum metric metric,
		      const struct selection *selection)
{
	return counters_read(profile, metric, range_of(profile, selection)).value;
}
