/* What each thread was doing over time, from its context switches, or from polls while those are
 * not recorded. Threads go by their numbers in `struct tasks`. */
#pragma once

#include "core/model/time/clock.h"
#include "core/model/time/life.h"

/* Takes a further stretch of a wait, as an entry that counts no samples. */
typedef void schedule_wait_sink(void *context, const struct entry *stretch);

struct polled_stretch {
	uint64_t from_ns;
	uint64_t to_ns; /* UINT64_MAX while it goes on. */
};

/* Set the first four members, and leave the rest zero. */
struct schedule {
	struct digest *digest;
	uint64_t budget_bytes;
	schedule_wait_sink *add_wait;
	void *context;
	bool switches_on; /* The run says that it records them. The owner sets this. */

	struct run_clock clock;
	ARRAY(struct life) lives; /* By thread, as far as the last one that anything is known of. */
	ARRAY(uint32_t) waiting;
	ARRAY(struct polled_stretch) polled; /* In order of time. */
	uint64_t next_tick_ns;
	uint64_t last_loss_ns;
	uint64_t gap_end_ns; /* Switches are missing until then. */
	size_t point_count;
	size_t points_after_thinning;
	size_t pool_step_count;
	bool has_switches; /* One has come, or a poll in place of them. */
};

void schedule_deinit(struct schedule *schedule);

/* What the tracks and pools take, and what each thread takes beside them. */
size_t schedule_bytes(const struct schedule *schedule);
enum {
	SCHEDULE_BYTES_PER_THREAD =
		sizeof(struct life) + 2 * sizeof(struct track_point) + MEMORY_BLOCK_BYTES
};

/* Moves the clock on, and counts the waits that are still going on. Call it before each record. */
void schedule_advance(struct schedule *schedule, struct run_clock clock);

/* Switches are missing for this long from now. What the busy threads do meanwhile is not known. */
void schedule_note_gap(struct schedule *schedule, uint64_t length_ns);

/* Takes a SWITCH, THREAD_STATE, THREAD_TIMES, FORK, EXIT or COMM record of this thread. */
void schedule_add(struct schedule *schedule, uint32_t thread, const struct record *record);

/* Says that records were lost, so that any thread's state may be out of date. */
void schedule_note_loss(struct schedule *schedule);

/* Takes each sample, as evidence that its thread was running. */
void schedule_note_running(struct schedule *schedule, uint32_t thread);

/* Takes a sample of a thread that is about to block. Its wait follows in stretches, so that a range
 * holds the part that fell within it. */
void schedule_begin_wait(struct schedule *schedule, uint32_t thread, const struct entry *sample);

/* Counts all waits up to the end of the run. */
void schedule_finish(struct schedule *schedule);

/* Averages older states over longer steps if they are over their budget, and says if it did. */
bool schedule_thin(struct schedule *schedule);

/* All zeroes for a thread of which nothing is known. */
const struct life *schedule_life(const struct schedule *schedule, uint32_t thread);

/* As life_between. */
struct track_point schedule_between(const struct schedule *schedule, uint32_t thread,
				    uint64_t from_ns, uint64_t to_ns);

/* The growth of one value in all threads' tracks. With a digest, ask for whole steps or the run. */
uint64_t schedule_total_between(const struct schedule *schedule, size_t value, uint64_t from_ns,
				uint64_t to_ns);

/* Whether polls took the place of switches in any part of the range. */
bool schedule_was_polled(const struct schedule *schedule, uint64_t from_ns, uint64_t to_ns);

/* Both are UNKNOWN unless the run saw them happen. */
void schedule_lifetime(const struct schedule *schedule, uint32_t thread, uint64_t *started_ns,
		       uint64_t *exited_ns);

/* Moves the life of a thread that has exited, or of a pool, to a pool. Returns when it lived, or
 * zeroes if it does not count. */
struct pool_step schedule_pool(struct schedule *schedule, uint32_t thread, uint32_t pool,
			       bool counts);

void schedule_add_to_pool(struct schedule *schedule, uint32_t thread, const struct pool_step *step);

/* Ends a life whose EXIT was lost, at the last that is known of it. */
void schedule_end_unseen(struct schedule *schedule, uint32_t thread);
