/* A report asks about one range only, and needs sums rather than single samples. A digest adds up
 * equal samples as they come, so that memory follows the variety of stacks and not their number.
 * Every sum over that range, and over each step of its timeline, stays exact. */
#pragma once

#include "core/model/history.h"
#include "core/model/time/track.h"

/* A timeline is exact if it has no more steps than this, each of a round time no shorter. */
#define DIGEST_MOST_STEPS 1000
#define DIGEST_SHORTEST_STEP_NS (100 * NS_PER_MS)

struct life;
struct profile;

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

/* All zeroes is an empty one. */
struct digest {
	ARRAY(digest_steps) events;
	ARRAY(struct track_point) lives; /* By step: the growth of all threads' tracks together. */
	uint64_t step_ns;
	size_t entries_after_summing;
};

void digest_deinit(struct digest *digest);

/* Takes the entry that the history has just gained. */
void digest_add(struct profile *profile, const struct entry *entry);

/* Each takes a track that has just gained a point, and lets go of one that no answer needs. A
 * counter's is then exact at each step, and a thread's at the ends of the range and of the run. */
void digest_trim_counter(struct profile *profile, struct track *track);
void digest_trim_life(struct profile *profile, uint32_t thread);

/* Adds a part of a life to the steps, if a digest is wanted. */
void digest_add_life(struct profile *profile, const struct life *life, uint64_t from_ns,
		     uint64_t to_ns);

/* The growth of one value in all threads' tracks. With a digest, ask for whole steps or the run. */
uint64_t digest_lives_between(const struct profile *profile, size_t value, uint64_t from_ns,
			      uint64_t to_ns);

/* Adds up the history's equal entries: now, or if enough have come since the last time. */
void digest_sum(struct profile *profile);
void digest_sum_when_due(struct profile *profile);

/* The sum of an event's steps that start in this range. */
struct digest_step digest_between(const struct digest *digest, uint32_t event, uint64_t from_ns,
				  uint64_t to_ns);
