/* Findings on the target: where its time goes other than on its own work. */
#include <math.h>

#include "core/query/findings/checks.h"
#include "core/query/pages/pages.h"
#include "core/query/stacks/hottest.h"
#include "core/query/time/threads.h"

#define LEAST_BLOCKED_NS (200 * NS_PER_MS)
#define LEAST_PREEMPTED_NS NS_PER_S

enum {
	BLOCKED_FINDING_PERCENT = 50,
	/* About what a first-level instruction TLB holds. */
	MANY_PAGES = 64,
	LEAST_SMALL_PERCENT = 20,
	LEVEL_90 = 1, /* The index of the hot set that holds 90 % of the samples. */
};

/* `thread` is NO_ID for all that are selected. */
static struct sentence advice_on_waits(struct checks *checks, uint32_t thread)
{
	struct selection waits;
	struct hottest hottest;
	if (!selection_of_waits(checks->profile, checks->selection, &waits))
		return sentence_of(
			"Run again with --off-cpu to see the stacks where threads wait. That "
			"needs the right to sample the kernel; see ptop doctor.");
	waits.thread = thread == NO_ID ? waits.thread : thread;
	hottest_query(checks->queries, &waits, &hottest);
	if (!hottest.count)
		return sentence_of(
			"Its waits began before sampling did, so they have no stacks. Start "
			"it under ptop, or sample for longer.");
	const char *event = checks->profile->events.items[waits.event].description.name;
	return sentence_of(
		"%s of its waiting is in %.120s. The %.60s event (e, or --select %.60s) has the "
		"stacks.",
		units_part(units_share(hottest.functions[0].period, hottest.all.period), 0).text,
		hottest.functions[0].name, event, event);
}

static void find_asleep(struct checks *checks)
{
	const struct summary *summary = &checks->summary;
	struct finding *finding = checks_add_finding(checks, FINDING_ASLEEP, 100);
	finding->title = sentence_of("The target %s asleep", summary->finished ? "was" : "is");
	finding->evidence =
		sentence_of("It used %s of a core over %s, so there is little to sample.",
			    units_percent(summary->cpu_percent).text,
			    units_duration(summary->to_ns - summary->from_ns).text);
	finding->next_step = advice_on_waits(checks, NO_ID);
	checks_warn(checks, true, "%s. %s", finding->title.text, finding->evidence.text);
}

struct waiting {
	uint64_t times_ns[TIME_STATE_COUNT];
	/* A mean over the threads, weighted by running time, so that idle ones hardly count. */
	double blocked_percent;
	const struct thread_row *busiest;
};

static struct waiting waiting_of(const struct thread_table *table)
{
	struct waiting waiting = {0};
	ARRAY_EACH(row, &table->rows) {
		const uint64_t running_ns = row->times_ns[TIME_RUNNING];
		if (row->times_ns[TIME_BLOCKED] == UNKNOWN || !running_ns)
			continue;
		for (size_t state = 0; state < TIME_STATE_COUNT; state++)
			waiting.times_ns[state] += row->times_ns[state];
		waiting.blocked_percent += (double)running_ns * row->percents[TIME_BLOCKED];
		if (!waiting.busiest || running_ns > waiting.busiest->times_ns[TIME_RUNNING])
			waiting.busiest = row;
	}
	waiting.blocked_percent /= (double)MAX(waiting.times_ns[TIME_RUNNING], 1);
	return waiting;
}

static void find_blocked(struct checks *checks, const struct waiting *waiting)
{
	const struct thread_row *busiest = waiting->busiest;
	if (waiting->blocked_percent <= BLOCKED_FINDING_PERCENT ||
	    waiting->times_ns[TIME_BLOCKED] < LEAST_BLOCKED_NS)
		return;
	struct finding *finding =
		checks_add_finding(checks, FINDING_BLOCKED, waiting->blocked_percent);
	finding->title = sentence_of("Most time is blocked");
	finding->evidence = sentence_of(
		"The threads that do the work are blocked %s of the time, which a CPU profile "
		"does not show. The busiest, %s %s, ran for %s and was blocked for %s.",
		units_part(waiting->blocked_percent, 0).text, busiest->name,
		thread_row_id(busiest, LEVEL_THREADS).text,
		units_duration(busiest->times_ns[TIME_RUNNING]).text,
		units_duration(busiest->times_ns[TIME_BLOCKED]).text);
	finding->next_step = advice_on_waits(checks, busiest->id);
}

static void find_preempted(struct checks *checks, const struct waiting *waiting)
{
	const uint64_t running_ns = waiting->times_ns[TIME_RUNNING];
	const uint64_t preempted_ns = waiting->times_ns[TIME_PREEMPTED];
	if (preempted_ns < LEAST_PREEMPTED_NS || preempted_ns / 2 < running_ns)
		return;
	struct finding *finding = checks_add_finding(
		checks, FINDING_PREEMPTED, units_share(preempted_ns, preempted_ns + running_ns));
	finding->title = sentence_of("Threads wait for a CPU");
	finding->evidence =
		sentence_of("They ran for %s in all, and were ready to run but had no CPU for %s.",
			    units_duration(running_ns).text, units_duration(preempted_ns).text);
	finding->next_step =
		sentence_of("Use fewer busy threads, or look for other load, a CPU quota "
			    "or a narrow affinity mask.");
}

static void find_waits(struct checks *checks)
{
	const struct selection *selection = checks->selection;
	const bool whole_machine = checks->profile->run.system_wide &&
				   selection->process == NO_ID && selection->thread == NO_ID;
	if (!checks->profile->schedule.has_switches || whole_machine)
		return;
	CLEANUP(thread_table_deinit) struct thread_table table;
	threads_query(checks->queries, selection, LEVEL_THREADS, &table);
	const struct waiting waiting = waiting_of(&table);
	if (!waiting.busiest)
		return;
	find_blocked(checks, &waiting);
	find_preempted(checks, &waiting);
}

static void warn_of_waits_without_stacks(struct checks *checks)
{
	const struct selection *selection = checks->selection;
	struct selection waits = selection_all();
	waits.from_ns = selection->from_ns;
	waits.to_ns = selection->to_ns;
	if (!selection_of_waits(checks->profile, &waits, &waits))
		return;
	CLEANUP(thread_table_deinit) struct thread_table table;
	threads_query(checks->queries, &waits, LEVEL_THREADS, &table);
	uint64_t blocked_ns = 0;
	ARRAY_EACH(row, &table.rows)
		blocked_ns +=
			row->times_ns[TIME_BLOCKED] == UNKNOWN ? 0 : row->times_ns[TIME_BLOCKED];
	const uint64_t missing_ns = blocked_ns - MIN(blocked_ns, table.all.period);
	if (missing_ns >= LEAST_BLOCKED_NS && missing_ns > blocked_ns / 5)
		checks_warn(checks, false,
			    "%.60s leaves out %s of the %s that threads were blocked: a wait "
			    "that began before sampling did has no stack.",
			    checks->profile->events.items[waits.event].description.name,
			    units_duration(missing_ns).text, units_duration(blocked_ns).text);
}

static void find_small_pages(struct checks *checks)
{
	if (event_role(checks->summary.kind)->waits ||
	    checks->summary.selected.samples < ENOUGH_SAMPLES)
		return;
	CLEANUP(pages_deinit) struct pages pages = {0};
	pages_query(checks->queries, checks->selection, PAGES_CODE, &pages);
	const double misses = counters_value(checks->profile, METRIC_ITLB, checks->selection);
	ARRAY_EACH(segment, &pages.segments) {
		const double percent = units_share(segment->small.period, pages.all.period);
		if (segment->kind == SEGMENT_KERNEL || segment->advice.cause == SMALL_NO_LONGER ||
		    !(percent >= LEAST_SMALL_PERCENT) || segment->hot.pages[LEVEL_90] < MANY_PAGES)
			continue;
		/* Huge pages gain a few percent at best, so it ranks at a quarter of its share. */
		struct finding *finding =
			checks_add_finding(checks, FINDING_SMALL_PAGES, percent / 4);
		finding->object = segment->object;
		finding->title =
			sentence_of("Hot code in %.80s spans many small pages", segment->name);
		finding->evidence = sentence_of(
			"%s of the profile is in its code on small pages. Nine tenths of its "
			"samples need %s pages; with %s pages, %s would do. %s",
			units_part(percent, 0).text, units_count(segment->hot.pages[LEVEL_90]).text,
			units_page_size(pages.huge_bytes).text,
			units_count(segment->hot_if_huge.pages[LEVEL_90]).text,
			isnan(misses)
				? "iTLB misses were not counted, so the gain is unknown."
				: sentence_of(
					  "The target has %.2f iTLB misses per 1,000 instructions.",
					  misses)
					  .text);
		finding->next_step =
			*segment->advice.remedy
				? sentence_of("%s", segment->advice.remedy)
				: sentence_of("Measure the effect with ptop hugepages -p PID.");
	}
}

void checks_run_on_target(struct checks *checks)
{
	if (summary_slept(checks->profile, &checks->summary))
		find_asleep(checks);
	else
		find_waits(checks);
	warn_of_waits_without_stacks(checks);
	find_small_pages(checks);
}
