/* Findings and warnings on the profile itself: what it missed, and what it disturbed. */
#include <math.h>

#include "core/query/findings/checks.h"
#include "core/query/stacks/functions.h"
#include "core/query/stacks/inlining.h"
#include "core/query/time/overhead.h"

/* The scheduler counts system time in ticks, so less than a few ticks of it is noise. */
#define LEAST_HIDDEN_NS (30 * NS_PER_MS)
#define LEAST_CPU_FOR_COST_NS (50 * NS_PER_MS)
#define LEAST_LOST_PERCENT 0.1

enum {
	HIDDEN_WARNING_PERCENT = 2,
	HIDDEN_FINDING_PERCENT = 10,
	UNSAMPLED_WARNING_PERCENT = 2,
	UNSAMPLED_FINDING_PERCENT = 10,
	THROTTLED_FINDING_PERCENT = 1,
	UNNAMED_WARNING_PERCENT = 1,
	UNNAMED_FINDING_PERCENT = 10,
	INCOMPLETE_FINDING_PERCENT = 10,
};

/* A problem with the profile is always a warning. A large one is a finding too. */
static void warn_or_add_finding(struct checks *checks, const struct finding *finding,
				bool is_finding)
{
	checks_warn(checks, is_finding, "%s. %s %s", finding->title.text, finding->evidence.text,
		    finding->next_step.text);
	if (is_finding)
		ARRAY_PUSH(&checks->findings->ranked, *finding);
}

static double unsampled_share(const struct function_table *table)
{
	ARRAY_EACH(row, &table->rows)
		if (row->function == MARK_UNSAMPLED)
			return units_share(row->self.period, table->all.period);
	return 0;
}

static void check_unsampled(struct checks *checks, double percent)
{
	const double hidden = checks->summary.hidden_kernel_percent;
	const double unexplained = percent - (hidden > 0 ? hidden : 0);
	if (unexplained < UNSAMPLED_WARNING_PERCENT)
		return;
	const struct finding finding = {
		FINDING_UNSAMPLED, unexplained, sentence_of("Some CPU time has no samples"),
		sentence_of("[unsampled] is %s of it: %stime that no sample reached, as in threads "
			    "and children that run for less than a period. The other rows have "
			    "their share of the whole.",
			    units_percent(percent).text,
			    hidden >= HIDDEN_WARNING_PERCENT ? "the kernel's part, and " : ""),
		sentence_of("Raise the rate with -F, or run as root for --capture cpus.")};
	warn_or_add_finding(checks, &finding, unexplained >= UNSAMPLED_FINDING_PERCENT);
}

/* As in cycles:upp, or cpu/event=0x3c/u. */
static bool has_user_modifier(const char *event)
{
	const char *end = strrchr(event, ':') ?: strrchr(event, '/');
	return end && strchr(end, 'u') && !end[1 + strspn(end + 1, "ukhpPIGHSDWeb")];
}

static void check_hidden_kernel(struct checks *checks, double unsampled_percent)
{
	const struct summary *summary = &checks->summary;
	const struct track_point used =
		track_between(&checks->profile->ledger.target, summary->from_ns, summary->to_ns);
	const double percent = summary->hidden_kernel_percent;
	if (!(percent >= HIDDEN_WARNING_PERCENT) || used.values[TARGET_SYSTEM_NS] < LEAST_HIDDEN_NS)
		return;
	const char *requested = checks->profile->events.items[summary->event].description.requested;
	const struct finding finding = {
		FINDING_HIDDEN_KERNEL, percent, sentence_of("Kernel time is hidden"),
		sentence_of("%s of the target's CPU time (%s) was in the kernel, which %.60s does "
			    "not sample. %s",
			    units_part(percent, 0).text,
			    units_duration(used.values[TARGET_SYSTEM_NS]).text, summary->event_name,
			    unsampled_percent > 0 ? "It is in the row [unsampled]."
						  : "Shares are of the rest."),
		sentence_of(has_user_modifier(requested)
				    ? "Leave the u modifier off the event."
				    : "Run as root, or set kernel.perf_event_paranoid to 1; ptop "
				      "doctor prints the command.")};
	warn_or_add_finding(checks, &finding, percent >= HIDDEN_FINDING_PERCENT);
}

static const struct gap *largest_gap(const gap_list *gaps, bool throttled, size_t *count)
{
	const struct gap *largest = NULL;
	*count = 0;
	ARRAY_EACH(gap, gaps) {
		if ((gap->kind == GAP_THROTTLED) != throttled)
			continue;
		++*count;
		if (!largest || gap->amount > largest->amount)
			largest = gap;
	}
	return largest;
}

static void check_loss(struct checks *checks, const gap_list *gaps)
{
	const struct summary *summary = &checks->summary;
	size_t count = 0;
	const struct gap *largest = largest_gap(gaps, false, &count);
	if (!largest)
		return;
	const uint64_t missing = (summary->lost == UNKNOWN ? 0 : summary->lost) + summary->dropped;
	const double percent = summary->missing_percent;
	/* A gap counts whole, however little of it lies in the range. */
	bool cut = false;
	ARRAY_EACH(gap, gaps)
		cut |= !summary->whole_run && gap->kind != GAP_THROTTLED &&
		       (gap->from_ns < summary->from_ns || gap->to_ns > summary->to_ns);
	const struct sentence lead =
		count > 1 ? sentence_of("The largest of %zu gaps", count) : sentence_of("The gap");
	const struct finding finding = {
		FINDING_LOST, percent,
		sentence_of("Samples were lost%s",
			    summary->whole_run ? "" : ": this range overlaps a loss"),
		sentence_of("%s%s %s missing, %s%s of all, so whatever ran in a gap counts for too "
			    "little. %s is %s.",
			    cut ? "Up to " : "", units_count(missing).text,
			    missing == 1 ? "is" : "are", cut ? "at most " : "",
			    units_part(percent, 1).text, lead.text, gap_text(largest).text),
		sentence_of("%s A range that avoids the gaps is sound.",
			    gap_remedy(checks->profile, largest).text)};
	warn_or_add_finding(checks, &finding, percent >= LEAST_LOST_PERCENT);
}

static void check_throttling(struct checks *checks, const gap_list *gaps)
{
	const struct summary *summary = &checks->summary;
	size_t count = 0;
	const struct gap *largest = largest_gap(gaps, true, &count);
	if (!largest)
		return;
	const double percent =
		fmin(100, units_share(summary->throttled_ns, summary->to_ns - summary->from_ns));
	const struct finding finding = {
		FINDING_THROTTLED, percent, sentence_of("The kernel throttled sampling"),
		sentence_of("Samples came faster than kernel.perf_event_max_sample_rate allows, so "
			    "it took none for %s, added up over CPUs and events.",
			    units_duration(summary->throttled_ns).text),
		gap_remedy(checks->profile, largest)};
	warn_or_add_finding(checks, &finding, percent >= THROTTLED_FINDING_PERCENT);
}

static void check_cost(struct checks *checks)
{
	const struct summary *summary = &checks->summary;
	if (!(summary->cost_percent > COST_WARNING_PERCENT) ||
	    counters_cpu_ns(checks->profile, (struct range){0, summary->duration_ns}) <
		    LEAST_CPU_FOR_COST_NS)
		return;
	const struct track_point spent = track_at(&checks->profile->ledger.cost, UINT64_MAX);
	const bool switching = spent.values[COST_SIDE_BAND] + spent.values[COST_BIRTHS] >
			       spent.values[COST_SAMPLING];
	const struct finding finding = {
		FINDING_COST, summary->cost_percent, sentence_of("Profiling overhead is high"),
		sentence_of("It cost the target %s of its CPU time (%s), which can change how it "
			    "behaves.",
			    units_percent(summary->cost_percent).text,
			    cost_source_name(summary->cost_source)),
		switching ? sentence_of("Most of that is at context switches and births of "
					"threads, at any rate.%s",
					profile_is_on_cpus(checks->profile)
						? ""
						: " As root, --capture cpus costs much less.")
			  : sentence_of("Lower the rate with -F, -c or --max-overhead.")};
	warn_or_add_finding(checks, &finding, true);
}

static const char *symbols_advice(const struct code *code, const struct object *object)
{
	const char *problem = code_problem(code, object);
	if (problem)
		return problem;
	return object->binary ? "Install its debug symbols, or build it without stripping."
			      : "No mapping covers these addresses. If records were lost, try a "
				"larger ring (-m).";
}

/* Takes the heaviest object off `unnamed`, and gives its share. */
static double take_heaviest(uint64_t *unnamed, size_t count, uint64_t all, uint32_t *heaviest)
{
	*heaviest = 0;
	for (uint32_t object = 0; object < count; object++)
		*heaviest = unnamed[object] > unnamed[*heaviest] ? object : *heaviest;
	const double percent = units_share(unnamed[*heaviest], all);
	unnamed[*heaviest] = 0;
	return percent;
}

static void check_doubtful_names(struct checks *checks, const struct function_table *table)
{
	const struct code *code = &checks->profile->code;
	AUTO_FREE bool *warned = memory_zeroed(code->objects.count, sizeof *warned);
	ARRAY_EACH(row, &table->rows) {
		const struct object *object = &code->objects.items[row->object];
		if (!row->named || warned[row->object] || !code_is_doubtful(code, object))
			continue;
		warned[row->object] = true;
		checks_warn(checks, false, "%s", code_problem(code, object));
	}
}

static void check_inlining(struct checks *checks, const struct function_table *table)
{
	AUTO_FREE char *problem =
		checks->profile->options.inline_frames ? inlining_problem(table) : NULL;
	if (problem)
		checks_warn(checks, false, "%s", problem);
}

static void check_symbols(struct checks *checks, const struct function_table *table)
{
	const struct code *code = &checks->profile->code;
	AUTO_FREE uint64_t *unnamed = memory_zeroed(code->objects.count, sizeof *unnamed);
	CLEANUP(buffer_deinit) struct buffer minor = {0};
	const struct object *first_minor = NULL;
	ARRAY_EACH(row, &table->rows)
		unnamed[row->object] += row->named ? 0 : row->self.period;
	for (;;) {
		uint32_t number = 0;
		const double percent =
			take_heaviest(unnamed, code->objects.count, table->all.period, &number);
		const struct object *object = &code->objects.items[number];
		if (!(percent >= UNNAMED_WARNING_PERCENT))
			break;
		if (percent >= UNNAMED_FINDING_PERCENT) {
			const struct finding finding = {
				FINDING_NO_SYMBOLS,
				percent,
				object->binary
					? sentence_of("%.80s lacks symbols", object->name)
					: sentence_of("Some code belongs to no known object"),
				sentence_of("%s of the samples fell where it has no name.",
					    units_percent(percent).text),
				sentence_of("%s", symbols_advice(code, object)),
				.object = number};
			warn_or_add_finding(checks, &finding, true);
		} else if (code_problem(code, object)) {
			buffer_format(&minor, "%s %s (%s)",
				      first_minor ? "," : "Symbols are missing for", object->name,
				      units_percent(percent).text);
			first_minor = first_minor ? first_minor : object;
		}
	}
	if (first_minor)
		checks_warn(checks, false, "%s. %s", buffer_text(&minor),
			    symbols_advice(code, first_minor));
}

static void check_stacks(struct checks *checks, const struct function_table *table)
{
	const double percent = 100 - checks->summary.whole_stacks_percent;
	const uint64_t truncated = checks->summary.stack_ends[STACK_TRUNCATED].period;
	const uint64_t broken = checks->summary.stack_ends[STACK_BROKEN].period;
	if (!(percent >= INCOMPLETE_FINDING_PERCENT) || table->all.samples < ENOUGH_SAMPLES)
		return;
	const struct event_record *event =
		&checks->profile->events.items[checks->summary.event].description;
	const char *step = "Some code has neither unwind tables nor frame pointers, or its file is "
			   "missing. [broken] in Flame shows where the stacks end.";
	if (event->call_graph != CALL_GRAPH_DWARF)
		step = "Try --call-graph dwarf, or build with -fno-omit-frame-pointer.";
	else if (truncated >= broken && profile_is_on_cpus(checks->profile))
		step = "They go on beyond the copy, which is up to 1 MiB but less with "
		       "dwarf,BYTES, "
		       "--keep-stacks or an -m under 2M; or on another stack, as from a signal "
		       "handler.";
	else if (truncated >= broken && event->attr.sample_stack_user < 60 * KIB)
		step = "Copy more of the stack: --call-graph dwarf,65528, or 1 MiB as root with "
		       "--capture cpus.";
	else if (truncated >= broken)
		step = "They are deeper than the kernel can copy. As root, --capture cpus copies 1 "
		       "MiB. Or build with "
		       "-fno-omit-frame-pointer and use --call-graph fp.";
	/* It ranks at half its share, since self time is still right. */
	struct finding *finding = checks_add_finding(checks, FINDING_STACKS, percent / 2);
	finding->title = sentence_of("Many stacks are incomplete");
	finding->evidence = sentence_of(
		"%s do not reach their thread's first frame, so outer callers count for too "
		"little. [truncated] has %s of the profile, and [broken] %s.",
		units_part(percent, 0).text,
		units_part(units_share(truncated, table->all.period), 0).text,
		units_part(units_share(broken, table->all.period), 0).text);
	finding->next_step = sentence_of("%s", step);
}

static void check_sample_count(struct checks *checks)
{
	const struct summary *summary = &checks->summary;
	const uint64_t samples = summary->selected.samples;
	if (samples >= ENOUGH_SAMPLES || event_role(summary->kind)->total_word ||
	    summary_slept(checks->profile, summary))
		return;
	/* An event that samples every occurrence has no sampling error. */
	if (samples && summary->selected.period == samples && *summary->rate.text)
		return;
	/* Two standard errors of a share of one half. */
	const double points = samples ? 100 / sqrt((double)samples) : 100;
	struct finding *finding = checks_add_finding(checks, FINDING_FEW_SAMPLES, points / 2);
	finding->title = sentence_of("Too few samples to tell");
	finding->evidence =
		samples < 4 ? sentence_of("This selection has %s.",
					  samples ? units_count(samples).text : "none")
			    : sentence_of("With %s samples, a share can be %.0f points out.",
					  units_count(samples).text, points);
	finding->next_step = sentence_of(
		"%s", summary->whole_run ? "Sample for longer, or raise the rate with -F."
					 : "Choose a longer range, or raise the rate with -F.");
}

static void warn_of_budget(struct checks *checks)
{
	const struct profile *profile = checks->profile;
	if (checks->summary.cuts_merged)
		checks_warn(checks, false,
			    "The range is approximate: to stay within --max-memory, samples "
			    "before %s were merged into slices of %s.",
			    units_duration(profile->history.merged_until_ns).text,
			    units_duration(profile->history.slice_ns).text);
	if (profile->callers_folded)
		checks_warn(
			checks, false,
			"To stay within --max-memory, rare callers were folded into [folded]. Self "
			"time is exact; those callers' totals are too low.");
}

void checks_run_on_trust(struct checks *checks)
{
	CLEANUP(function_table_deinit) struct function_table table;
	gap_list gaps = {0};
	functions_query(checks->queries, checks->selection, &table);
	gaps_query(checks->profile, range_of(checks->profile, checks->selection), &gaps);
	const double unsampled_percent = unsampled_share(&table);
	check_hidden_kernel(checks, unsampled_percent);
	check_unsampled(checks, unsampled_percent);
	check_loss(checks, &gaps);
	check_throttling(checks, &gaps);
	check_cost(checks);
	check_symbols(checks, &table);
	check_doubtful_names(checks, &table);
	check_inlining(checks, &table);
	check_stacks(checks, &table);
	check_sample_count(checks);
	warn_of_budget(checks);
	ARRAY_FREE(&gaps);
}
