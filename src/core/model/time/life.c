#include "core/model/time/life.h"

/* Shorter states share a point with their neighbours. Totals stay exact. */
#define RESOLUTION_NS (10 * NS_PER_MS)

void life_deinit(struct life *life)
{
	ARRAY_FREE(&life->track.points);
	if (life->pool)
		ARRAY_FREE(&life->pool->steps);
	free(life->pool);
	*life = (struct life){0};
}

/* `state` is what the thread has been doing since the last point. */
static struct track_point totals_at(const struct life *life, enum life_state state,
				    uint64_t time_ns)
{
	if (!life->track.points.count)
		return (struct track_point){.time_ns = time_ns};
	struct track_point point = *ARRAY_LAST(&life->track.points);
	if (time_ns <= point.time_ns)
		return track_at(&life->track, time_ns);
	if (state >= LIFE_RUNNING && state <= LIFE_BLOCKED)
		point.values[state - LIFE_RUNNING] += time_ns - point.time_ns;
	point.time_ns = time_ns;
	return point;
}

bool life_change_state(struct life *life, enum life_state was, enum life_state state,
		       uint64_t now_ns)
{
	life->state = state;
	life->presumed = false;
	const struct track_point point = totals_at(life, was, now_ns);
	struct track_point *points = life->track.points.items;
	const size_t count = life->track.points.count;
	if (count && (points[count - 1].time_ns == now_ns ||
		      (count > 1 && now_ns - points[count - 2].time_ns < RESOLUTION_NS))) {
		points[count - 1] = point;
		return false;
	}
	ARRAY_PUSH(&life->track.points, point);
	return true;
}

uint64_t life_state_since_ns(const struct life *life)
{
	return life->track.points.count ? ARRAY_LAST(&life->track.points)->time_ns : 0;
}

struct track_point life_between(const struct life *life, uint64_t from_ns, uint64_t to_ns)
{
	if (life->pool)
		return pool_between(life->pool, from_ns, to_ns);
	from_ns = MAX(from_ns, life->born_ns);
	if (life->state == LIFE_ENDED || life->state == LIFE_POLLED)
		to_ns = MIN(to_ns, life_state_since_ns(life));
	if (from_ns >= to_ns)
		return (struct track_point){0};
	struct track_point growth = track_growth(totals_at(life, life->state, from_ns),
						 totals_at(life, life->state, to_ns));
	growth.time_ns = to_ns - from_ns;
	return growth;
}

void life_digest(struct life *life, struct digest *digest, uint64_t to_ns)
{
	const uint64_t first_ns = life->track.points.count ? life->track.points.items->time_ns : 0;
	uint64_t from_ns = MAX(MAX(life->digested_ns, first_ns), digest->range->from_ns);
	life->digested_ns = to_ns;
	to_ns = MIN(to_ns, digest->range->to_ns);
	while (from_ns < to_ns) {
		const uint64_t end_ns = MIN(digest_step_end(digest, from_ns), to_ns);
		struct track_point growth = life_between(life, from_ns, end_ns);
		growth.time_ns = from_ns;
		digest_add(digest, DIGEST_THREADS, growth);
		from_ns = end_ns;
	}
}
