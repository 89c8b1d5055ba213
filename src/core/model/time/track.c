#include "core/model/time/track.h"

#include "core/base/units.h"

void track_add(struct track *track, struct track_point point)
{
	if (!track->points.count)
		ARRAY_PUSH(&track->points, (struct track_point){0});
	struct track_point *latest = ARRAY_LAST(&track->points);
	point.time_ns = MAX(point.time_ns, MAX(latest->time_ns, 1));
	if (point.time_ns == latest->time_ns)
		*latest = point;
	else
		ARRAY_PUSH(&track->points, point);
}

struct track_point track_at(const struct track *track, uint64_t time_ns)
{
	const struct track_point *points = track->points.items;
	if (!track->points.count)
		return (struct track_point){0};
	const size_t later = ARRAY_COUNT_WHILE(known, &track->points, known->time_ns <= time_ns);
	if (!later || later == track->points.count)
		return points[later ? later - 1 : 0];
	struct track_point point = points[later - 1];
	const struct track_point growth = track_growth(point, points[later]);
	for (size_t index = 0; index < TRACK_VALUES; index++)
		point.values[index] +=
			units_scale(growth.values[index], time_ns - point.time_ns, growth.time_ns);
	point.time_ns = time_ns;
	return point;
}

static uint64_t rise(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

struct track_point track_growth(struct track_point from, struct track_point to)
{
	struct track_point growth = {.time_ns = rise(from.time_ns, to.time_ns)};
	for (size_t index = 0; index < TRACK_VALUES; index++)
		growth.values[index] = rise(from.values[index], to.values[index]);
	return growth;
}

struct track_point track_between(const struct track *track, uint64_t from_ns, uint64_t to_ns)
{
	return track_growth(track_at(track, from_ns), track_at(track, to_ns));
}

void track_thin(struct track *track, unsigned coarseness, uint64_t now_ns)
{
	struct track_point *points = track->points.items;
	if (track->points.count < 3)
		return;
	size_t kept = 1;
	for (size_t index = 1; index + 1 < track->points.count; index++) {
		const uint64_t next_ns = points[index + 1].time_ns;
		const uint64_t age_ns = rise(next_ns, now_ns) + NS_PER_S;
		if (next_ns - points[kept - 1].time_ns > age_ns >> (TRACK_COARSEST - coarseness))
			points[kept++] = points[index];
	}
	points[kept++] = *ARRAY_LAST(&track->points);
	track->points.count = kept;
	ARRAY_TRIM(&track->points);
}

const struct track_point *track_spare_point(const struct track *track)
{
	return track->points.count < 4 ? NULL : &track->points.items[track->points.count - 3];
}

void track_drop_spare_point(struct track *track)
{
	struct track_point *spare = &track->points.items[--track->points.count - 2];
	memmove(spare, spare + 1, 2 * sizeof *spare);
}
