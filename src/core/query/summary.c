#include "core/query/summary.h"

#include <math.h>

#include "core/query/stacks/tally.h"
#include "core/query/time/gaps.h"
#include "core/query/time/overhead.h"
#include "core/query/time/threads.h"

#define ASLEEP_BELOW_PERCENT 0.5
#define ASLEEP_AFTER_NS (200 * NS_PER_MS)
/* A range with less CPU time than this shows the cost of the whole run. */
#define LEAST_COSTED_NS (100 * NS_PER_MS)

static void describe_event(const struct event_record *event, struct summary *summary)
{
	static const char *const CALL_GRAPHS[] = {"no stacks", "fp", "dwarf", "lbr"};
	const uint64_t rate = event->attr.sample_period;
	summary->event_name = event->name;
	summary->call_graph = CALL_GRAPHS[MIN(event->call_graph, CALL_GRAPH_LBR)];
	summary->kind = event->kind;
	const struct role_traits *role = event_role(event->kind);
	if (role->imported)
		summary->call_graph = "as given";
	else if (rate && !role->total_word)
		summary->rate =
			event->attr.freq
				? label_of("%s Hz", units_count(rate).text)
				: label_of("every %s", event_unit(event->kind)->format(rate).text);
}

static double cost_percent(const struct profile *profile, struct range range)
{
	const struct track *cost = &profile->ledger.cost;
	if (!cost->points.count)
		return NAN;
	const uint64_t known_ns = ARRAY_LAST(&cost->points)->time_ns;
	range.to_ns = MAX(range.from_ns, MIN(range.to_ns, known_ns));
	uint64_t cpu_ns = counters_cpu_ns(profile, range);
	if (cpu_ns == UNKNOWN || cpu_ns < LEAST_COSTED_NS) {
		range = (struct range){0, known_ns};
		cpu_ns = counters_cpu_ns(profile, range);
	}
	const struct track_point spent = track_between(cost, range.from_ns, range.to_ns);
	uint64_t spent_ns = 0;
	for (size_t part = 0; part < COST_PART_COUNT; part++)
		spent_ns += spent.values[part];
	return cost_share(spent_ns, cpu_ns);
}

static double hidden_kernel_percent(const struct profile *profile, struct range range)
{
	const struct track_point used =
		track_between(&profile->ledger.target, range.from_ns, range.to_ns);
	return units_share(used.values[TARGET_SYSTEM_NS],
			   used.values[TARGET_SYSTEM_NS] + used.values[TARGET_USER_NS]);
}

static bool cuts_merged(const struct history *history, uint64_t time_ns)
{
	return time_ns < history->merged_until_ns && history->slice_ns &&
	       time_ns % history->slice_ns;
}

static void add_samples(struct queries *queries, const struct selection *selection,
			struct summary *summary)
{
	const struct profile *profile = queries->profile;
	const struct tally *tally = tally_for(queries, selection);
	const struct weight *ends =
		memcpy(summary->stack_ends, tally->stack_ends, sizeof tally->stack_ends);
	summary->selected = tally->all;
	const uint64_t judged = ends[STACK_COMPLETE].period + ends[STACK_TRUNCATED].period +
				ends[STACK_BROKEN].period;
	/* If over a tenth of the stacks could not be judged, the share would mislead. */
	summary->whole_stacks_percent = ends[STACK_UNJUDGED].period > judged / 9
						? (double)NAN
						: units_share(ends[STACK_COMPLETE].period, judged);

	uint64_t totals[GAP_KIND_COUNT];
	gaps_total(profile, range_of(profile, selection), totals);
	const bool counted = profile->run.counts_loss;
	const uint64_t lost = totals[GAP_RING] + totals[GAP_HARDWARE];
	summary->lost = counted || lost ? lost : UNKNOWN;
	summary->dropped = totals[GAP_DROPPED];
	summary->damaged = profile->damaged;
	summary->throttled_ns = counted || totals[GAP_THROTTLED] ? totals[GAP_THROTTLED] : UNKNOWN;
	const uint64_t missing = lost + summary->dropped;
	summary->missing_percent =
		missing ? units_share(missing, missing + overhead_kept(profile, selection))
			: (double)NAN;
}

void summary_append_ledger(struct buffer *out, const struct summary *summary, bool in_full)
{
	if (summary->lost == UNKNOWN)
		buffer_append_text(out, "loss unknown");
	else
		buffer_format(out, "%s lost", units_count(summary->lost).text);
	if (summary->dropped || in_full)
		buffer_format(out, ", %s dropped by ptop", units_count(summary->dropped).text);
	if (in_full && !isnan(summary->missing_percent))
		buffer_format(out, " (%s%s of all are missing)", summary->whole_run ? "" : "up to ",
			      units_part(summary->missing_percent, 1).text);
	if (summary->damaged)
		buffer_append_text(out, ", damaged parts left out");
	if (summary->throttled_ns && summary->throttled_ns != UNKNOWN)
		buffer_format(out, ", throttled for %s",
			      units_duration(summary->throttled_ns).text);
	else if (in_full)
		buffer_append_text(out, summary->throttled_ns ? ", throttling unknown"
							      : ", never throttled");
}

bool summary_slept(const struct profile *profile, const struct summary *summary)
{
	/* Samples alone cannot tell sleep from time that the event does not see. */
	const bool measured = profile->ledger.has_status || profile->schedule.has_switches;
	return measured && !profile->run.system_wide && summary->thread_count &&
	       summary->cpu_percent < ASLEEP_BELOW_PERCENT &&
	       summary->to_ns - summary->from_ns >= ASLEEP_AFTER_NS;
}

void summary_query(struct queries *queries, const struct selection *selection,
		   struct summary *summary)
{
	const struct profile *profile = queries->profile;
	const struct range range = range_of(profile, selection);
	*summary = (struct summary){
		.target = profile->run.target,
		.event = selection_event(profile, selection),
		.event_count = profile_event_count(profile),
		.event_name = "",
		.call_graph = "",
		.from_ns = range.from_ns,
		.to_ns = range.to_ns,
		.duration_ns = profile->duration_ns,
		.timed = profile->run.timed,
		.whole_run = !range.from_ns && range.to_ns == profile->duration_ns,
		.cuts_merged = cuts_merged(&profile->history, range.from_ns) ||
			       cuts_merged(&profile->history, range.to_ns),
		.cpu_percent = counters_read(profile, METRIC_CPU, range).value,
		.cost_percent = cost_percent(profile, range),
		.exited = profile->target_exited,
		.finished = profile->finished,
	};
	threads_count(profile, range, &summary->thread_count, &summary->process_count);
	if (summary->event < profile->events.count) {
		const struct event_record *event =
			&profile->events.items[summary->event].description;
		describe_event(event, summary);
		summary->excludes_kernel = event->attr.exclude_kernel;
		if (summary->excludes_kernel && !event_role(event->kind)->waits)
			summary->hidden_kernel_percent = hidden_kernel_percent(profile, range);
	}
	for (size_t step = 0; step < SUMMARY_STEPS; step++)
		summary->cpu_steps[step] =
			counters_read(profile, METRIC_CPU, range_step(range, step, SUMMARY_STEPS))
				.value;
	add_samples(queries, selection, summary);
	if (profile->ledger.cost.points.count)
		summary->cost_source =
			profile->ledger.latest_cost.from_kernel ? COST_FROM_KERNEL : COST_ESTIMATED;
	summary->asleep = !summary->exited && summary_slept(profile, summary);
}
