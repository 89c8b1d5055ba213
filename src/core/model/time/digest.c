#include "core/model/time/digest.h"

enum {
	/* Round times longer than ten steps are multiples of ten steps. */
	COARSENING = 10,
};

void digest_deinit(struct digest *digest)
{
	ARRAY_EACH(steps, &digest->series)
		ARRAY_FREE(steps);
	ARRAY_FREE(&digest->series);
}

/* All that comes before the range is one step, and so is all that comes after it. */
static uint64_t step_start(const struct digest *digest, uint64_t time_ns)
{
	const struct digest_options *range = digest->range;
	if (time_ns < range->from_ns)
		return 0;
	if (time_ns >= range->to_ns)
		return range->to_ns;
	return time_ns - (time_ns - range->from_ns) % digest->step_ns;
}

uint64_t digest_step_end(const struct digest *digest, uint64_t time_ns)
{
	const uint64_t start_ns = step_start(digest, time_ns);
	return start_ns + MIN(digest->step_ns, digest->range->to_ns - start_ns);
}

bool digest_step_cuts(const struct digest *digest, uint64_t from_ns, uint64_t to_ns)
{
	return step_start(digest, from_ns) != step_start(digest, to_ns);
}

bool digest_range_cuts(const struct digest *digest, uint64_t from_ns, uint64_t to_ns)
{
	const struct digest_options *range = digest->range;
	return (range->from_ns > from_ns && range->from_ns < to_ns) ||
	       (range->to_ns > from_ns && range->to_ns < to_ns);
}

void digest_add(struct digest *digest, size_t series, struct track_point amounts)
{
	ARRAY_EXTEND(&digest->series, series + 1);
	digest_steps *steps = &digest->series.items[series];
	amounts.time_ns = step_start(digest, amounts.time_ns);
	/* Samples come in order, and threads' times nearly so. */
	size_t place = steps->count;
	if (place && ARRAY_LAST(steps)->time_ns > amounts.time_ns)
		place = ARRAY_COUNT_WHILE(step, steps, step->time_ns <= amounts.time_ns);
	if (!place || steps->items[place - 1].time_ns != amounts.time_ns) {
		ARRAY_INSERT(steps, place, amounts);
		return;
	}
	for (size_t value = 0; value < TRACK_VALUES; value++)
		steps->items[place - 1].values[value] += amounts.values[value];
}

static void coarsen(struct digest *digest)
{
	digest->step_ns *= COARSENING;
	for (size_t series = 0; series < digest->series.count; series++) {
		digest_steps *steps = &digest->series.items[series];
		const size_t count = steps->count;
		steps->count = 0;
		for (size_t index = 0; index < count; index++)
			digest_add(digest, series, steps->items[index]);
	}
}

void digest_advance(struct digest *digest, uint64_t now_ns)
{
	const uint64_t reached_ns = MIN(now_ns, digest->range->to_ns);
	const uint64_t length_ns = reached_ns - MIN(reached_ns, digest->range->from_ns);
	while (length_ns / DIGEST_MOST_STEPS / COARSENING >= digest->step_ns)
		coarsen(digest);
}

uint64_t digest_between(const struct digest *digest, size_t series, size_t value, uint64_t from_ns,
			uint64_t to_ns)
{
	if (series >= digest->series.count)
		return 0;
	const digest_steps *steps = &digest->series.items[series];
	uint64_t sum = 0;
	for (size_t index = ARRAY_COUNT_WHILE(step, steps, step->time_ns < from_ns);
	     index < steps->count && steps->items[index].time_ns < to_ns; index++)
		sum += steps->items[index].values[value];
	return sum;
}
