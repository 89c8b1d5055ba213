#include "core/query/time/gaps.h"

#define LARGEST_RING_BYTES (256 * MIB)
/* perf's default, for recordings that do not give their ring's size. */
#define USUAL_RING_BYTES (512 * KIB)

enum {
	/* Rough sizes in a ring, of a sample without a stack and of its call chain. */
	SAMPLE_BYTES = 128,
	CHAIN_BYTES = 256
};

/* Whether the gap touches the range. Throttling is cut to it. */
static bool clip(struct gap *gap, struct range range, uint64_t end_ns)
{
	if (gap->from_ns == UNKNOWN)
		return true;
	if (gap->kind != GAP_THROTTLED)
		return gap->to_ns >= range.from_ns &&
		       (gap->from_ns < range.to_ns || range.to_ns == end_ns);
	const uint64_t from_ns = MAX(gap->from_ns, range.from_ns);
	const uint64_t to_ns = MIN(gap->to_ns, range.to_ns);
	if (from_ns >= to_ns)
		return false;
	gap->amount = units_scale(gap->amount, to_ns - from_ns, gap->to_ns - gap->from_ns);
	gap->from_ns = from_ns;
	gap->to_ns = to_ns;
	return true;
}

static void collect(const struct profile *profile, struct range range, gap_list *gaps)
{
	const uint64_t end_ns = profile->duration_ns;
	gaps->count = 0;
	ARRAY_EACH(gap, &profile->ledger.gaps)
		ARRAY_PUSH(gaps, *gap);
	ARRAY_EACH(open, &profile->ledger.throttles)
		ARRAY_PUSH(gaps, (struct gap){GAP_THROTTLED, open->cpu, open->from_ns, end_ns,
					      end_ns - open->from_ns, true});
	ARRAY_KEEP_IF(gap, gaps, clip(gap, range, end_ns));
}

static int compare_gaps(const void *first_gap, const void *second_gap)
{
	const struct gap *first = first_gap;
	const struct gap *second = second_gap;
	return COMPARE(first->from_ns, second->from_ns) ?: COMPARE(first->cpu, second->cpu) ?: COMPARE(first->kind, second->kind);
}

void gaps_query(const struct profile *profile, struct range range, gap_list *gaps)
{
	collect(profile, range, gaps);
	ARRAY_SORT(gaps, compare_gaps);
}

void gaps_total(const struct profile *profile, struct range range, uint64_t totals[GAP_KIND_COUNT])
{
	gap_list gaps = {0};
	collect(profile, range, &gaps);
	memset(totals, 0, GAP_KIND_COUNT * sizeof *totals);
	ARRAY_EACH(gap, &gaps)
		totals[gap->kind] += gap->amount;
	ARRAY_FREE(&gaps);
}

struct sentence range_text(struct range range)
{
	const uint64_t length_ns = range.to_ns - range.from_ns;
	const int decimals = length_ns >= NS_PER_S ? 1 : length_ns >= 20 * NS_PER_MS ? 2 : 3;
	if (length_ns < NS_PER_MS)
		return sentence_of("%.4f s", (double)range.from_ns / NS_PER_S);
	return sentence_of("%.*f s to %.*f s", decimals, (double)range.from_ns / NS_PER_S, decimals,
			   (double)range.to_ns / NS_PER_S);
}

struct sentence gap_text(const struct gap *gap)
{
	static const char *const VERBS[] = {"lost", "lost in the PMU", "dropped by ptop",
					    "throttled"};
	const struct sentence when = gap->from_ns == UNKNOWN
					     ? sentence_of("untimed")
					     : range_text((struct range){gap->from_ns, gap->to_ns});
	const struct sentence where =
		gap->cpu < 0 ? (struct sentence){""} : sentence_of(" on CPU %d", gap->cpu);
	const struct label amount =
		gap->kind == GAP_THROTTLED ? units_duration(gap->amount) : units_count(gap->amount);
	const bool is_moment = gap->from_ns != UNKNOWN && gap->to_ns - gap->from_ns < NS_PER_MS;
	return sentence_of("%s%s%s: %s %s", is_moment ? "at " : "", when.text, where.text,
			   amount.text, VERBS[gap->kind]);
}

static uint64_t largest_sample_bytes(const struct profile *profile)
{
	uint64_t bytes = SAMPLE_BYTES;
	ARRAY_EACH(event, &profile->events) {
		const struct event_record *description = &event->description;
		if (description->call_graph != CALL_GRAPH_NONE)
			bytes = MAX(bytes, SAMPLE_BYTES + CHAIN_BYTES +
						   (uint64_t)description->attr.sample_stack_user);
	}
	return bytes;
}

struct sentence gap_remedy(const struct profile *profile, const struct gap *gap)
{
	const uint64_t sample_bytes = largest_sample_bytes(profile);
	const char *lighter = sample_bytes > KIB ? ", or --call-graph fp" : "";
	if (gap->kind == GAP_THROTTLED)
		return sentence_of("Try a lower rate (-F or -c).");
	if (gap->kind == GAP_HARDWARE)
		return sentence_of("Try a lower rate (-F or -c) or less precision.");
	const uint64_t had_bytes =
		profile->run.ring_bytes ? profile->run.ring_bytes : USUAL_RING_BYTES;
	uint64_t bytes = 64 * KIB;
	while (bytes <= LARGEST_RING_BYTES &&
	       (bytes <= had_bytes || (bytes - had_bytes) / sample_bytes < gap->amount))
		bytes *= 2;
	if (gap->kind == GAP_DROPPED || bytes > LARGEST_RING_BYTES)
		return sentence_of("Try a lower rate (-F or -c)%s.", lighter);
	return sentence_of("Try -m %s.", units_page_size(bytes).text);
}
