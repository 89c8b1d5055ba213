#include "core/model/digest.h"

#include "core/model/profile.h"

enum {
	FEWEST_ENTRIES_TO_SUM = 1 << 15,
	/* Round times longer than ten steps are multiples of ten steps. */
	COARSENING = 10,
};

void digest_deinit(struct digest *digest)
{
	ARRAY_EACH(steps, &digest->events)
		ARRAY_FREE(steps);
	ARRAY_FREE(&digest->events);
}

/* All that comes before the range is one step, and so is all that comes after it. */
static uint64_t step_start(const struct profile *profile, uint64_t time_ns)
{
	const struct digest_options *range = &profile->options.digest;
	if (time_ns < range->from_ns)
		return 0;
	if (time_ns >= range->to_ns)
		return range->to_ns;
	return time_ns - (time_ns - range->from_ns) % profile->digest.step_ns;
}

static void add_up(struct digest_step *sum, struct digest_step step)
{
	sum->samples += step.samples;
	sum->period += step.period;
	sum->busy_period += step.busy_period;
}

static void add_step(const struct profile *profile, digest_steps *steps, struct digest_step step)
{
	step.from_ns = step_start(profile, step.from_ns);
	if (steps->count && ARRAY_LAST(steps)->from_ns >= step.from_ns)
		add_up(ARRAY_LAST(steps), step);
	else
		ARRAY_PUSH(steps, step);
}

static void coarsen(struct profile *profile)
{
	profile->digest.step_ns *= COARSENING;
	ARRAY_EACH(steps, &profile->digest.events) {
		const size_t count = steps->count;
		steps->count = 0;
		for (size_t index = 0; index < count; index++)
			add_step(profile, steps, steps->items[index]);
	}
}

void digest_add(struct profile *profile, const struct entry *entry)
{
	const struct digest_options *range = &profile->options.digest;
	struct digest *digest = &profile->digest;
	if (!range->wanted)
		return;
	digest->step_ns = MAX(digest->step_ns, DIGEST_SHORTEST_STEP_NS);
	const uint64_t reached_ns = MIN(entry->time_ns, range->to_ns);
	const uint64_t length_ns = reached_ns - MIN(reached_ns, range->from_ns);
	while (length_ns / DIGEST_MOST_STEPS / COARSENING >= digest->step_ns)
		coarsen(profile);
	const struct setting *setting = history_setting(&profile->history, entry);
	const bool idle = !profile->tasks.threads.items[setting->thread].tid;
	ARRAY_EXTEND(&digest->events, (size_t)setting->event + 1);
	add_step(profile, &digest->events.items[setting->event],
		 (struct digest_step){entry->time_ns, entry->samples, entry->period,
				      idle ? 0 : entry->period});
}

void digest_sum(struct profile *profile)
{
	const struct digest_options *range = &profile->options.digest;
	history_sum(&profile->history, range->from_ns, range->to_ns);
	profile->digest.entries_after_summing = profile->history.entries.count;
	profile->revision++;
}

void digest_sum_when_due(struct profile *profile)
{
	const size_t due = MAX(FEWEST_ENTRIES_TO_SUM, 2 * profile->digest.entries_after_summing);
	if (profile->options.digest.wanted && profile->history.entries.count >= due)
		digest_sum(profile);
}

struct digest_step digest_between(const struct digest *digest, uint32_t event, uint64_t from_ns,
				  uint64_t to_ns)
{
	struct digest_step sum = {.from_ns = from_ns};
	if (event >= digest->events.count)
		return sum;
	ARRAY_EACH(step, &digest->events.items[event])
		if (step->from_ns >= from_ns && step->from_ns < to_ns)
			add_up(&sum, *step);
	return sum;
}
