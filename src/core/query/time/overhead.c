#include "core/query/time/overhead.h"

#include <math.h>
#include <stdio.h>

#define OVERHEAD(field) .offset = offsetof(struct overhead, field)
const struct column TOTALS_COLUMNS[] = {
	{"samples", "kept", COLUMN_COUNT, OVERHEAD(kept)},
	{"lost", "lost by the kernel", COLUMN_COUNT, OVERHEAD(summary.lost)},
	{"dropped", "dropped by ptop", COLUMN_COUNT, OVERHEAD(summary.dropped)},
	{NULL, "in all", COLUMN_COUNT, OVERHEAD(taken)},
	{"throttled_ns", "throttled for", COLUMN_DURATION, OVERHEAD(summary.throttled_ns)},
	{0},
};

uint64_t overhead_kept(const struct profile *profile, const struct selection *selection)
{
	const struct history *history = &profile->history;
	const size_t first = history_find(history, selection->from_ns);
	const size_t end = history_find(history, selection->to_ns);
	if (!first && end == history->entries.count)
		return profile->samples;
	uint64_t kept = 0;
	for (size_t index = first; index < end; index++) {
		const struct entry *entry = &history->entries.items[index];
		const uint32_t event = history_context(history, entry)->event;
		if (!profile->events.items[event].derived && !profile_is_companion(profile, event))
			kept += entry_samples(entry);
	}
	return kept;
}

const char *cost_source_name(enum cost_source source)
{
	static const char *const NAMES[] = {"not known", "an estimate", "partly measured"};
	return NAMES[source];
}

struct sentence cost_row_text(const struct cost_row *row, const char *times_sign)
{
	if (row->ns == UNKNOWN)
		return sentence_of("not measured");
	if (row->count == UNKNOWN)
		return sentence_of("%s", units_duration(row->ns).text);
	if (!row->count)
		return sentence_of("none");
	return sentence_of("%s %s %s", units_count(row->count).text, times_sign,
			   units_duration(row->ns / row->count).text);
}

struct sentence overhead_kernel_note(const struct overhead *overhead)
{
	if (isnan(overhead->estimated_percent))
		return sentence_of("Only what the kernel timed: the interrupts are missing.");
	return sentence_of("The kernel timed %.2f %%; %.2f %% is estimated.",
			   overhead->measured_percent, overhead->estimated_percent);
}

struct sentence overhead_others_text(const struct overhead *overhead)
{
	if (!overhead->reaches_others)
		return sentence_of("%s", "");
	if (overhead->others_ns == UNKNOWN)
		return sentence_of("not measured");
	return sentence_of("about %.2f %% of a core", overhead->others_percent);
}

double cost_share(uint64_t ns, uint64_t cpu_ns)
{
	return ns ? known_share(ns, MAX(cpu_ns, ns)) : 0;
}

static uint64_t known_or_zero(uint64_t ns)
{
	return ns == UNKNOWN ? 0 : ns;
}

static void add_costs(const struct profile *profile, struct overhead *overhead)
{
	static const char *const KEYS[] = {"sampling", "side_band", "multiplexing", "births"};
	static const char *const NAMES[] = {"sampling", "side-band", "multiplexing", "births"};
	const struct ledger *ledger = &profile->ledger;
	const bool known = ledger->cost.points.count;
	const struct range range = {0, known ? ARRAY_LAST(&ledger->cost.points)->time_ns : 0};
	const uint64_t cpu_ns = counters_cpu_ns(profile, range);
	const struct cost_record *cost = &ledger->latest_cost;
	uint64_t measured_ns = 0;
	uint64_t estimated_ns = 0;
	for (size_t part = 0; part < COST_PART_COUNT; part++) {
		struct cost_row *row = &overhead->costs[part];
		const uint64_t ns = known ? cost->ns[part] : UNKNOWN;
		*row = (struct cost_row){.key = KEYS[part],
					 .name = NAMES[part],
					 .count = known ? cost->count[part] : UNKNOWN,
					 .ns = ns,
					 .percent = cost_share(ns, cpu_ns),
					 .measured_ns = UNKNOWN,
					 .estimated_ns = ns};
		if (ns != UNKNOWN && cost->from_kernel) {
			const uint64_t added_ns = cost->estimated_ns[part];
			row->estimated_ns = added_ns == UNKNOWN ? UNKNOWN : MIN(added_ns, ns);
			row->measured_ns = ns - known_or_zero(row->estimated_ns);
		}
		measured_ns += known_or_zero(row->measured_ns);
		estimated_ns += known_or_zero(row->estimated_ns);
	}
	const bool estimated = overhead->costs[COST_SAMPLING].estimated_ns != UNKNOWN;
	overhead->measured_percent =
		cost_share(known && cost->from_kernel ? measured_ns : UNKNOWN, cpu_ns);
	overhead->estimated_percent = cost_share(estimated ? estimated_ns : UNKNOWN, cpu_ns);
	overhead->others_ns = known ? cost->others_ns : UNKNOWN;
	overhead->others_percent = known_share(overhead->others_ns, range.to_ns);
}

static void add_capture(const struct profile *profile, struct overhead *overhead)
{
	const struct run_record *run = &profile->run;
	const bool on_cpus = profile_is_on_cpus(profile);
	overhead->capture = run->capture;
	overhead->reaches_others = on_cpus && !run->system_wide;
	overhead->capture_story = memory_format(
		"%s%s%s",
		overhead->reaches_others ? "events on each CPU, and a BPF program that keeps only "
					   "the target's samples"
		: on_cpus          ? "events on each CPU, and a BPF program that copies the stacks"
		: run->system_wide ? "events on each CPU, with the kernel's stack copies"
				   : "events on each thread",
		*run->capture_reason ? ". Capture on CPUs is not available: " : ".",
		run->capture_reason);
}

static void add_self(const struct profile *profile, struct overhead *overhead)
{
	static const char *const NAMES[STAGE_COUNT] = {"collect", "analyse", "draw"};
	const struct ledger *ledger = &profile->ledger;
	const struct status_record *status = &ledger->latest_status;
	const uint64_t elapsed_ns = ledger->has_status ? ledger->status_ns : UNKNOWN;
	const uint64_t stages_ns[STAGE_COUNT] = {status->collect_ns, status->analyse_ns,
						 status->draw_ns};
	for (size_t stage = 0; stage < STAGE_COUNT; stage++)
		overhead->stages[stage] =
			(struct cost_row){.key = NAMES[stage],
					  .name = NAMES[stage],
					  .count = UNKNOWN,
					  .ns = ledger->has_status ? stages_ns[stage] : UNKNOWN,
					  .percent = known_share(stages_ns[stage], elapsed_ns)};
	overhead->self_percent = known_share(status->self_ns, elapsed_ns);
	overhead->memory_bytes = ledger->has_status ? status->memory_bytes : UNKNOWN;
	overhead->memory_budget_bytes = ledger->has_status ? status->memory_budget_bytes : UNKNOWN;
	overhead->ring_bytes = profile->run.ring_bytes ? profile->run.ring_bytes : UNKNOWN;
	overhead->ring_peak_percent = known_share(
		ledger->has_status ? status->ring_peak_bytes : UNKNOWN, overhead->ring_bytes);
}

/* Consecutive refusals with the same errno name it once. */
static void append_refusals(const struct event_record *event, struct buffer *story)
{
	static const char *const MEANINGS[][2] = {
		{"ENOENT", "no such event here"},
		{"EOPNOTSUPP", "not supported"},
		{"EACCES", "not allowed"},
		{"EPERM", "not allowed"},
	};
	for (uint32_t index = 0; index < event->fallback_count; index++) {
		const struct fallback_step *step = &event->fallbacks[index];
		buffer_format(story, "%s %s", index ? "," : "; the kernel refused", step->tried);
		if (index + 1 < event->fallback_count && strcmp(step[1].error, step->error) == 0)
			continue;
		buffer_format(story, " (%s", step->error);
		for (size_t known = 0; known < COUNT_OF(MEANINGS); known++)
			if (strcmp(MEANINGS[known][0], step->error) == 0)
				buffer_format(story, ": %s", MEANINGS[known][1]);
		buffer_append_text(story, ")");
	}
}

/* `exact` is the precise event that runs beside it, or NULL. */
static struct event_row event_row_of(const struct profile_event *event,
				     const struct profile_event *exact)
{
	const struct event_record *description = &event->description;
	const struct profile_event *addresses = exact ? exact : event;
	struct event_row row = {description->name,
				units_share(addresses->exact_samples, addresses->samples), NULL};
	CLEANUP(buffer_deinit) struct buffer story = {0};
	if (exact)
		buffer_format(
			&story, "for stacks, with %s samples of %s beside it for exact addresses%s",
			units_count(exact->samples).text, exact->description.name,
			exact->samples && !exact->exact_samples ? " (none is marked exact)" : "");
	else if (event->exact_samples)
		buffer_format(&story, "%s of samples carry an exact address",
			      units_percent(row.exact_percent).text);
	else
		buffer_append_text(&story, event_role(description->kind)->origin
						   ?: "not precise, so addresses may have skidded");
	if (description->attr.exclude_kernel)
		buffer_append_text(&story, "; user space only");
	if (strcmp(description->requested, description->name) != 0)
		buffer_format(&story, "; asked for as %s", description->requested);
	append_refusals(exact ? &exact->description : description, &story);
	row.story = memory_copy_text(buffer_text(&story));
	return row;
}

void overhead_query(struct queries *queries, const struct selection *selection,
		    struct overhead *overhead)
{
	const struct profile *profile = queries->profile;
	const struct range range = range_of(profile, selection);
	const struct summary *summary = &overhead->summary;
	*overhead = (struct overhead){.kept = overhead_kept(profile, selection)};
	summary_query(queries, selection, &overhead->summary);
	overhead->taken = summary->lost == UNKNOWN
				  ? UNKNOWN
				  : overhead->kept + summary->lost + summary->dropped;
	gap_list gaps = {0};
	gaps_query(profile, range, &gaps);
	ARRAY_EACH(gap, &gaps) {
		struct gap_row row = {.gap = *gap};
		snprintf(row.remedy, sizeof row.remedy, "%s", gap_remedy(profile, gap).text);
		ARRAY_PUSH(&overhead->gaps, row);
	}
	ARRAY_FREE(&gaps);
	add_costs(profile, overhead);
	add_self(profile, overhead);
	add_capture(profile, overhead);
	const struct profile_event *events = profile->events.items;
	const uint32_t exact = profile_address_event(profile);
	for (uint32_t event = 0; event < profile_event_count(profile); event++)
		ARRAY_PUSH(&overhead->events,
			   event_row_of(&events[event],
					event || exact == NO_ID ? NULL : &events[exact]));
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		overhead->readings[metric] = counters_read(profile, metric, range);
}

void overhead_deinit(struct overhead *overhead)
{
	ARRAY_EACH(event, &overhead->events)
		free(event->story);
	ARRAY_FREE(&overhead->events);
	free(overhead->capture_story);
	ARRAY_FREE(&overhead->gaps);
}
