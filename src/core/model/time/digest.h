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

struct digest_step {
	uint64_t from_ns;
	uint64_t samples;
	uint64_t period;
	uint64_t busy_period; /* Without the idle task's. */
};

typedef ARRAY(struct digest_step) digest_steps;

struct digest {
	const struct digest_options *range;
	ARRAY(digest_steps) events;
	ARRAY(struct track_point) thread_times; /* By step: the growth of all threads' tracks. */
	uint64_t step_ns;
};

/* `range` must outlive the digest. Call the other functions only if it is wanted. */
void digest_init(struct digest *digest, const struct digest_options *range);
void digest_deinit(struct digest *digest);

/* Lengthens the steps as the run grows. Call it before each record is added. */
void digest_advance(struct digest *digest, uint64_t now_ns);

/* Adds samples that were taken at `samples.from_ns`. */
void digest_add_samples(struct digest *digest, uint32_t event, struct digest_step samples);

/* The sum of an event's steps that start in this range. */
struct digest_step digest_samples_between(const struct digest *digest, uint32_t event,
					  uint64_t from_ns, uint64_t to_ns);

/* The end of the step that holds this time, which must lie in the digest's range. */
uint64_t digest_step_end(const struct digest *digest, uint64_t time_ns);

/* Adds what a thread's track grew by within the step that holds this time. */
void digest_add_thread_times(struct digest *digest, uint64_t time_ns, struct track_point growth);

/* The sum of one of those values, over the steps that start in this range. */
uint64_t digest_thread_times_between(const struct digest *digest, size_t value, uint64_t from_ns,
				     uint64_t to_ns);

/* Whether a step, or the digest's range, begins or ends between two times. */
bool digest_step_cuts(const struct digest *digest, uint64_t from_ns, uint64_t to_ns);
bool digest_range_cuts(const struct digest *digest, uint64_t from_ns, uint64_t to_ns);
