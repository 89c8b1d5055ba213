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
	ARRAY_FREE(&digest->lives);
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

static void add_growth(struct track_point *sum, struct track_point growth)
{
	for (size_t value = 0; value < TRACK_VALUES; value++)
		sum->values[value] += growth.values[value];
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
	struct track_point *lives = profile->digest.lives.items;
	for (size_t index = 1; index < profile->digest.lives.count; index++) {
		add_growth(&lives[index / COARSENING], lives[index]);
		lives[index] = (struct track_point){0};
	}
	profile->digest.lives.count = (profile->digest.lives.count + COARSENING - 1) / COARSENING;
}

static void lengthen_steps(struct profile *profile)
{
	const struct digest_options *range = &profile->options.digest;
	struct digest *digest = &profile->digest;
	digest->step_ns = MAX(digest->step_ns, DIGEST_SHORTEST_STEP_NS);
	const uint64_t reached_ns = MIN(profile->duration_ns, range->to_ns);
	const uint64_t length_ns = reached_ns - MIN(reached_ns, range->from_ns);
	while (length_ns / DIGEST_MOST_STEPS / COARSENING >= digest->step_ns)
		coarsen(profile);
}

void digest_add(struct profile *profile, const struct entry *entry)
{
	struct digest *digest = &profile->digest;
	if (!profile->options.digest.wanted)
		return;
	lengthen_steps(profile);
	const struct sample_context *context = history_context(&profile->history, entry);
	const bool idle = !profile->tasks.threads.items[context->thread].tid;
	ARRAY_EXTEND(&digest->events, (size_t)context->event + 1);
	add_step(profile, &digest->events.items[context->event],
		 (struct digest_step){entry->time_ns, entry_samples(entry), entry->period,
				      idle ? 0 : entry->period});
}

/* The last point may still move, so the one to go is the third from the end. Returns its two
 * neighbours' times in `around`, or false if it has none yet. */
static bool find_spare_point(const struct track *track, uint64_t around_ns[2])
{
	const size_t count = track->points.count;
	if (count < 4)
		return false;
	around_ns[0] = track->points.items[count - 4].time_ns;
	around_ns[1] = track->points.items[count - 2].time_ns;
	return true;
}

static void drop_spare_point(struct track *track)
{
	struct track_point *spare = &track->points.items[--track->points.count - 2];
	memmove(spare, spare + 1, 2 * sizeof *spare);
}

void digest_trim_counter(struct profile *profile, struct track *track)
{
	uint64_t around_ns[2];
	lengthen_steps(profile);
	if (find_spare_point(track, around_ns) &&
	    step_start(profile, around_ns[0]) == step_start(profile, around_ns[1]))
		drop_spare_point(track);
}

void digest_add_life(struct profile *profile, const struct life *life, uint64_t from_ns,
		     uint64_t to_ns)
{
	const struct digest_options *range = &profile->options.digest;
	struct digest *digest = &profile->digest;
	if (!range->wanted)
		return;
	lengthen_steps(profile);
	from_ns = MAX(from_ns, range->from_ns);
	to_ns = MIN(to_ns, range->to_ns);
	while (from_ns < to_ns) {
		const uint64_t into_ns = from_ns - range->from_ns;
		const uint64_t length_ns =
			MIN(to_ns - from_ns, digest->step_ns - into_ns % digest->step_ns);
		const size_t step = into_ns / digest->step_ns;
		ARRAY_EXTEND(&digest->lives, step + 1);
		add_growth(&digest->lives.items[step],
			   life_between(life, from_ns, from_ns + length_ns));
		from_ns += length_ns;
	}
}

static bool lies_within(uint64_t time_ns, const uint64_t around_ns[2])
{
	return time_ns > around_ns[0] && time_ns < around_ns[1];
}

void digest_trim_life(struct profile *profile, uint32_t thread)
{
	const struct digest_options *range = &profile->options.digest;
	struct life *life = &profile->schedule.lives.items[thread];
	uint64_t around_ns[2];
	if (!find_spare_point(&life->track, around_ns))
		return;
	digest_add_life(profile, life, MAX(life->digested_ns, life->track.points.items[0].time_ns),
			around_ns[1]);
	life->digested_ns = around_ns[1];
	if (lies_within(range->from_ns, around_ns) || lies_within(range->to_ns, around_ns))
		return;
	drop_spare_point(&life->track);
	profile->schedule.point_count--;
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

uint64_t digest_lives_between(const struct profile *profile, size_t value, uint64_t from_ns,
			      uint64_t to_ns)
{
	const struct digest_options *range = &profile->options.digest;
	const struct digest *digest = &profile->digest;
	const bool in_steps =
		digest->lives.count && from_ns >= range->from_ns && to_ns <= range->to_ns;
	uint64_t sum = 0;
	for (size_t step = 0; in_steps && step < digest->lives.count; step++) {
		const uint64_t start_ns = range->from_ns + step * digest->step_ns;
		if (start_ns >= from_ns && start_ns < to_ns)
			sum += digest->lives.items[step].values[value];
	}
	for (uint32_t thread = 0; thread < profile->schedule.lives.count; thread++) {
		const uint64_t rest_ns =
			in_steps ? profile->schedule.lives.items[thread].digested_ns : 0;
		sum += schedule_between(&profile->schedule, thread, MAX(from_ns, rest_ns), to_ns)
			       .values[value];
	}
	return sum;
}
