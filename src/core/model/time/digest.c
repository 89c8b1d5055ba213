#include "core/model/time/digest.h"

enum {
	/* Round times longer than ten steps are multiples of ten steps. */
	COARSENING = 10,
};

void digest_init(struct digest *digest, const struct digest_options *range)
{
	*digest = (struct digest){.range = range, .step_ns = DIGEST_SHORTEST_STEP_NS};
}

void digest_deinit(struct digest *digest)
{
	ARRAY_EACH(steps, &digest->events)
		ARRAY_FREE(steps);
	ARRAY_FREE(&digest->events);
	ARRAY_FREE(&digest->thread_times);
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

static void add_up(struct digest_step *sum, struct digest_step step)
{
	sum->samples += step.samples;
	sum->period += step.period;
	sum->busy_period += step.busy_period;
}

static void add_step(const struct digest *digest, digest_steps *steps, struct digest_step step)
{
	step.from_ns = step_start(digest, step.from_ns);
	if (steps->count && ARRAY_LAST(steps)->from_ns >= step.from_ns)
		add_up(ARRAY_LAST(steps), step);
	else
		ARRAY_PUSH(steps, step);
}

static void add_growth(struct track_point *sum, struct track_point growth)
{
	for (size_t value = 0; value < TRACK_VALUES; value++)
		sum->values[value] += growth.values[value];
}

static void coarsen(struct digest *digest)
{
	digest->step_ns = MAX(digest->step_ns, DIGEST_SHORTEST_STEP_NS) * COARSENING;
	ARRAY_EACH(steps, &digest->events) {
		const size_t count = steps->count;
		steps->count = 0;
		for (size_t index = 0; index < count; index++)
			add_step(digest, steps, steps->items[index]);
	}
	struct track_point *times = digest->thread_times.items;
	for (size_t index = 1; index < digest->thread_times.count; index++) {
		add_growth(&times[index / COARSENING], times[index]);
		times[index] = (struct track_point){0};
	}
	digest->thread_times.count = (digest->thread_times.count + COARSENING - 1) / COARSENING;
}

void digest_advance(struct digest *digest, uint64_t now_ns)
{
	const uint64_t reached_ns = MIN(now_ns, digest->range->to_ns);
	const uint64_t length_ns = reached_ns - MIN(reached_ns, digest->range->from_ns);
	while (length_ns / DIGEST_MOST_STEPS / COARSENING >= digest->step_ns)
		coarsen(digest);
}

void digest_add_samples(struct digest *digest, uint32_t event, struct digest_step samples)
{
	ARRAY_EXTEND(&digest->events, (size_t)event + 1);
	add_step(digest, &digest->events.items[event], samples);
}

struct digest_step digest_samples_between(const struct digest *digest, uint32_t event,
					  uint64_t from_ns, uint64_t to_ns)
{
	struct digest_step sum = {.from_ns = from_ns};
	if (event >= digest->events.count)
		return sum;
	ARRAY_EACH(step, &digest->events.items[event])
		if (step->from_ns >= from_ns && step->from_ns < to_ns)
			add_up(&sum, *step);
	return sum;
}

void digest_add_thread_times(struct digest *digest, uint64_t time_ns, struct track_point growth)
{
	const size_t step = (time_ns - digest->range->from_ns) / digest->step_ns;
	ARRAY_EXTEND(&digest->thread_times, step + 1);
	add_growth(&digest->thread_times.items[step], growth);
}

uint64_t digest_thread_times_between(const struct digest *digest, size_t value, uint64_t from_ns,
				     uint64_t to_ns)
{
	uint64_t sum = 0;
	for (size_t step = 0; step < digest->thread_times.count; step++) {
		const uint64_t start_ns = digest->range->from_ns + step * digest->step_ns;
		if (start_ns >= from_ns && start_ns < to_ns)
			sum += digest->thread_times.items[step].values[value];
	}
	return sum;
}
