/* One thread's life: how long it has run, waited for a CPU and been blocked, over time. */
#pragma once

#include "core/model/history.h"
#include "core/model/time/pool.h"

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
	LIFE_POLLED, /* Its switches are not recorded: the next poll tells what it has done. */
	LIFE_ENDED,
};

/* All zeroes is a life of which nothing is known. */
struct life {
	struct track track; /* Its last point is where `state` began. */
	enum life_state state;
	bool presumed; /* No switch has confirmed the state yet. */
	bool listed;   /* In schedule.waiting. */
	bool has_wait;
	bool lacks_waits; /* Of a part of it, only the running time is known. */
	/* The sample that began its wait. The wait has been counted up to this entry's time. */
	struct entry wait;
	uint64_t born_ns;
	uint64_t digested_ns; /* The digest has its track up to this time. */
	struct pool *pool;    /* In place of the track, if the thread is a pool. */
};

void life_deinit(struct life *life);

/* Counts the time since the last change as `was`, and starts `state`. Returns whether the track
 * gained a point. */
bool life_change_state(struct life *life, enum life_state was, enum life_state state,
		       uint64_t now_ns);

/* When the present state began; 0 if nothing is known. */
uint64_t life_state_since_ns(const struct life *life);

/* The growth of the track over a range, which must end within the run. Its time_ns is how long the
 * thread lived in that range, as far as it has been polled. */
struct track_point life_between(const struct life *life, uint64_t from_ns, uint64_t to_ns);

/* Adds the track to the digest's steps, from where that was last done up to this time. */
void life_digest(struct life *life, struct digest *digest, uint64_t to_ns);
