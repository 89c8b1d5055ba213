/* What each thread was doing over time, from its context switches. Times count from the start of
 * sampling. All zeroes is an empty schedule. */
#pragma once

#include "core/model/history.h"
#include "core/model/time/track.h"

struct pool;
struct profile;

/* The values of a thread's track. Time in a state that is not known adds to none of them. */
enum {
	TIME_RUNNING,
	TIME_PREEMPTED, /* It could have run, and had no CPU. */
	TIME_BLOCKED,   /* From giving up the CPU until it runs again. */
	TIME_STATE_COUNT,
	TIME_SWITCHES = TIME_STATE_COUNT, /* How often it left the CPU. */
};

enum life_state {
	LIFE_UNKNOWN,
	LIFE_RUNNABLE, /* Running or preempted: the next record tells which. */
	LIFE_RUNNING,
	LIFE_PREEMPTED,
	LIFE_BLOCKED,
	LIFE_ENDED,
};

struct life {
	struct track track; /* Its last point is where `state` began. */
	enum life_state state;
	bool presumed; /* No switch has confirmed the state yet. */
	bool listed;   /* In schedule.waiting. */
	bool has_wait;
	struct entry wait; /* Its off-cpu sample, with the time up to which it has been weighted. */
	uint64_t born_ns;
	uint64_t digested_ns; /* Up to here, a digest has its track in steps. */
	struct pool *pool;    /* In place of the track, if the thread is a pool. */
};

struct schedule {
	ARRAY(struct life) lives; /* By thread, as far as the last one that anything is known of. */
	ARRAY(uint32_t) waiting;
	uint64_t next_tick_ns;
	uint64_t last_loss_ns;
	size_t point_count;
	size_t points_after_thinning;
	size_t pool_step_count;
	bool has_switches;
};

void schedule_deinit(struct schedule *schedule);

/* What the tracks and pools take, and what each thread takes beside them. */
size_t schedule_bytes(const struct schedule *schedule);
enum {
	SCHEDULE_BYTES_PER_THREAD =
		sizeof(struct life) + 2 * sizeof(struct track_point) + MEMORY_BLOCK_BYTES
};

/* Weights the waits that are still going on. Call it before each record is added. */
void schedule_advance(struct profile *profile);

/* Takes any record after the tasks have, and keeps what is of use. */
void schedule_add(struct profile *profile, const struct record *record);

/* Takes each sample before the history does. An off-cpu sample loses its period here: its wait
 * follows in further entries, so that a range holds the part that fell within it. */
void schedule_sample(struct profile *profile, struct entry *entry);

/* Weights all waits up to the end of the run. */
void schedule_finish(struct profile *profile);

/* The growth of a thread's track over a range, which must end within the run. Its time_ns is how
 * long the thread lived in that range. */
struct track_point schedule_between(const struct schedule *schedule, uint32_t thread,
				    uint64_t from_ns, uint64_t to_ns);

struct track_point life_between(const struct life *life, uint64_t from_ns, uint64_t to_ns);

/* When the life's present state began; 0 if nothing is known. */
uint64_t schedule_state_since_ns(const struct life *life);

/* Whether a thread that spent this in a range is one of the target's there. Recordings also name
 * threads that never were. */
bool schedule_counts_thread(const struct profile *profile, uint32_t thread, bool sampled,
			    const struct track_point *spent);

/* Moves the life of a thread that has exited, or of a pool, to a pool. Returns when it lived, or
 * zeroes if it does not count. */
struct pool_step schedule_pool(struct profile *profile, uint32_t thread, uint32_t pool,
			       bool counts);

void schedule_add_to_pool(struct profile *profile, uint32_t thread, const struct pool_step *step);

/* Ends a life whose EXIT was lost, at the last that is known of it. */
void schedule_end_unseen(struct profile *profile, uint32_t thread);

/* Both are UNKNOWN unless the run saw them happen. */
void schedule_lifetime(const struct schedule *schedule, uint32_t thread, uint64_t *started_ns,
		       uint64_t *exited_ns);

/* Whether the event's periods are time spent blocked. */
bool schedule_is_off_cpu(const struct event_record *event);
