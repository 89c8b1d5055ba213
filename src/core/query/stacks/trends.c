#include "core/query/stacks/trends.h"

/* A sparkline has eight heights, so it needs no more entries than this. */
enum {
	MOST_TREND_ENTRIES = 1 << 15
};

void trends_query(struct queries *queries, const struct selection *selection, struct trend *trends,
		  size_t count)
{
	const struct profile *profile = queries->profile;
	AUTO_FREE uint32_t *wanted = memory_zeroed(profile->code.functions.count, sizeof *wanted);
	for (size_t index = 0; index < count; index++) {
		memset(trends[index].period, 0, sizeof trends[index].period);
		if (trends[index].function < profile->code.functions.count)
			wanted[trends[index].function] = (uint32_t)index + 1;
	}
	const uint64_t end_ns = MIN(selection->to_ns, profile->duration_ns + 1);
	const uint64_t step_ns = (end_ns - MIN(selection->from_ns, end_ns)) / TREND_STEPS + 1;
	struct scan scan = scan_start(queries, selection);
	const size_t end = scan.end;
	const size_t stride = (end - scan.next) / MOST_TREND_ENTRIES + 1;
	for (size_t first = scan.next; first < end; first += stride) {
		/* Not always the same one of each stride, which could fall into step with the
		 * target. */
		scan.next = first + hash_number(first) % stride;
		scan.end = MIN(scan.next + 1, end);
		const struct entry *entry = scan_next(&scan);
		const uint32_t trend =
			entry ? wanted[profile_function_of(profile, entry->stack)] : 0;
		if (trend)
			trends[trend - 1]
				.period[MIN((entry->time_ns - selection->from_ns) / step_ns,
					    TREND_STEPS - 1)] += entry->period * stride;
	}
}
