#include "core/base/buffer.h"
#include "core/query/findings/findings.h"
#include "support/timed_records.h"
#include "unit.h"

enum {
	RUN_MS = 4000,
	IDLE_THREADS = 20
};

/* All zeroes is one busy thread beside an idle pool. Shares are of each 100 ms. */
struct ailment {
	const char *findings; /* The keys that it must have, in order. */
	const char *says;     /* Somewhere in them, or else in a warning. */
	unsigned blocked;
	unsigned preempted;
	unsigned hidden;
	unsigned cost;
	unsigned throttled;
	unsigned unnamed;
	unsigned truncated;
	unsigned pages;
	unsigned lost;
	unsigned to_ms;
	const char *timer; /* The names of the two events, if they are not the usual ones. */
	const char *waits;
};

static const struct ailment AILMENTS[] = {
	{"", "", .blocked = 0},
	{"", "", .blocked = 45},
	{"blocked", "blocked 75 % of the time", .blocked = 75},
	{"blocked", "of its waiting is in f9", .blocked = 75},
	{"blocked", "The lock-wait event (e, or --select lock-wait)", .blocked = 75,
	 .waits = "lock-wait"},
	{"asleep", "The target was asleep", .blocked = 100},
	{"", "", .preempted = 50},
	{"preempted", "no CPU for 3.20 s", .preempted = 80},
	{"", "", .pages = 40},
	{"small-pages", "need 90 pages; with 2M pages, 1 would do", .pages = 100},
	{"", "5 % of the target's CPU time (200 ms) was in the kernel", .hidden = 5},
	{"hidden-kernel", "60 % of the target's CPU time", .hidden = 60},
	{"hidden-kernel", "Run as root", .hidden = 60, .timer = "sdt:run"},
	{"hidden-kernel", "Leave the u modifier off", .hidden = 60, .timer = "cycles:upp"},
	{"hidden-kernel", "Leave the u modifier off", .hidden = 60, .timer = "cpu/event=0x3c/u"},
	{"", "Samples were lost. 1 is missing", .lost = 1},
	{"lost", "1,000 are missing, 19.8 % of all", .lost = 1000},
	{"lost", "this range overlaps a loss", .lost = 1000, .to_ms = 2050},
	{"", "", .lost = 1000, .to_ms = 1000},
	{"throttled", "none for 200 ms", .throttled = 5},
	{"", "", .cost = 10},
	{"cost", "11.0 % of its CPU time (an estimate)", .cost = 11},
	{"", "Symbols are missing for server (5.0 %)", .unnamed = 5},
	{"no-symbols", "server lacks symbols", .unnamed = 30},
	{"incomplete-stacks", "--call-graph dwarf,65528", .truncated = 30},
	{"few-samples", "With 25 samples, a share can be 20 points out", .to_ms = 25},
	{"hidden-kernel no-symbols cost", "", .cost = 12, .hidden = 60, .unnamed = 30},
};

static void add_round(struct queries *queries, const struct ailment *ailment, uint64_t start_ms)
{
	const unsigned running = 100 - ailment->blocked - ailment->preempted;
	const uint64_t rounds = start_ms / 100 + 1;
	if (running)
		timed_run(queries, start_ms, PID);
	for (unsigned ms = 0; ms < running; ms++) {
		const uint32_t function =
			ms < ailment->unnamed ? UNNAMED : ms % MAX(ailment->pages, 1);
		struct record sample = timed_sample(start_ms + ms, PID, function);
		sample.sample.end = ms < ailment->truncated ? STACK_TRUNCATED : STACK_COMPLETE;
		timed_add(queries, sample);
		if (ailment->throttled && (!ms || ms == ailment->throttled))
			timed_throttle(queries, ms ? RECORD_UNTHROTTLE : RECORD_THROTTLE,
				       start_ms + ms, 1);
	}
	if (running) {
		timed_leave(queries, start_ms + running, PID, 9);
		(ailment->preempted ? timed_preempt : timed_block)(queries, start_ms + running,
								   PID);
	}
	if (start_ms == 2000)
		timed_lose(queries, start_ms, start_ms + 100, 0, ailment->lost);
	struct record cost = timed_record(RECORD_COST, start_ms + 100, PID);
	cost.cost.ns[COST_SAMPLING] = rounds * ailment->cost * MS;
	timed_add(queries, cost);
	timed_status(queries, start_ms + 100, rounds * (running - ailment->hidden),
		     rounds * ailment->hidden);
}

static void check(const struct ailment *ailment)
{
	CLEANUP(timed_end) struct queries queries = timed_start(true, 0);
	struct event_record *timer = &queries.profile->events.items[CLOCK_EVENT].description;
	struct event_record *waits = &queries.profile->events.items[WAIT_EVENT].description;
	timer->attr.exclude_kernel = 1;
	timer->requested = ailment->timer ?: timer->requested;
	waits->name = ailment->waits ?: waits->name;
	for (int32_t tid = PID; tid <= PID + IDLE_THREADS; tid++)
		timed_add(&queries, timed_record(RECORD_THREAD_STATE, 0, tid));
	for (uint64_t ms = 0; ms < RUN_MS; ms += 100)
		add_round(&queries, ailment, ms);
	profile_finish(queries.profile);

	const struct selection selection =
		timed_range(0, ailment->to_ms ? ailment->to_ms : UNKNOWN);
	CLEANUP(findings_deinit) struct findings findings;
	CLEANUP(buffer_deinit) struct buffer keys = {0};
	CLEANUP(buffer_deinit) struct buffer words = {0};
	findings_query(&queries, &selection, &findings);
	findings_drop_covered(&findings);
	ARRAY_EACH(finding, &findings.ranked) {
		buffer_format(&keys, "%s%s", keys.count ? " " : "",
			      FINDING_KINDS[finding->kind].key);
		buffer_format(&words, "%s\n%s\n%s\n", finding->title.text, finding->evidence.text,
			      finding->next_step.text);
		ck_assert(*finding->evidence.text && *finding->next_step.text);
	}
	for (size_t index = 0; !findings.ranked.count && index < findings.warnings.count; index++)
		buffer_format(&words, "%s\n", findings.warnings.items[index].text);
	ck_assert_msg(strcmp(buffer_text(&keys), ailment->findings) == 0 &&
			      strstr(buffer_text(&words), ailment->says),
		      "case %td has \"%s\":\n%s", ailment - AILMENTS, buffer_text(&keys),
		      buffer_text(&words));
}

START_TEST(each_finding_appears_when_it_should_and_only_then)
{
	for (size_t index = 0; index < COUNT_OF(AILMENTS); index++)
		check(&AILMENTS[index]);
}
END_TEST

UNIT_TESTS(each_finding_appears_when_it_should_and_only_then)
