/* Totals for each step of a report's timeline. A report knows its one range before it reads, so
 * its profile adds up equal samples as they come and drops their times. The digest keeps what the
 * timeline needs of those times, exactly. */
#pragma once

#include "core/base/units.h"
#include "core/model/time/track.h"

/* A timeline is exact if it has no more steps than this, each of a round time no shorter. */
#define DIGEST_MOST_STEPS 1000
#define DIGEST_SHORTEST_STEP_NS (100 * NS_PER_MS)

struct digest_options {
	bool wanted;
	uint64_t from_ns;
	uint64_t to_ns; /* UNKNOWN for the end. */
};

/* The values of an event's series. The threads' series has those of a thread's track. */
enum {
	DIGEST_SAMPLES,
	DIGEST_PERIOD,
	DIGEST_BUSY_PERIOD, /* Without the idle task's. */
};

#define DIGEST_THREADS 0
#define DIGEST_EVENT(event) ((size_t)(event) + 1)

/* In order of time. Each has its start, and the sums of what was added within it. */
typedef ARRAY(struct track_point) digest_steps;

/* Set `range`, and `step_ns` to the shortest. Add to it only if it is wanted. */
struct digest {
	const struct digest_options *range;
	ARRAY(digest_steps) series;
	uint64_t step_ns;
};

void digest_deinit(struct digest *digest);

/* Lengthens the steps as the run grows. Call it before each record is added. */
void digest_advance(struct digest *digest, uint64_t now_ns);

/* Adds the values to the step that holds their time. */
void digest_add(struct digest *digest, size_t series, struct track_point amounts);

/* The sum of one value, over the steps that start in this range. */
uint64_t digest_between(const struct digest *digest, size_t series, size_t value, uint64_t from_ns,
			uint64_t to_ns);

/* The end of the step that holds this time, which must lie in the digest's range. */
uint64_t digest_step_end(const struct digest *digest, uint64_t time_ns);

/* Whether a step, or the digest's range, begins or ends between two times. */
bool digest_step_cuts(const struct digest *digest, uint64_t from_ns, uint64_t to_ns);
bool digest_range_cuts(const struct digest *digest, uint64_t from_ns, uint64_t to_ns);
