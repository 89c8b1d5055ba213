/* Carries records from one thread to another, and puts them in order of time on the way. The
 * producer never waits: what does not fit is refused, so that it can be counted. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/record/merge.h"
#include "core/record/source.h"

/* Each has room of its own, so that a flood of one kind cannot push out another. */
enum queue_lane {
	LANE_SAMPLES,
	LANE_SWITCHES,
	LANE_SIDE_BAND,
	LANE_UNBOUNDED, /* What ptop makes itself, at its own pace. */
	LANE_COUNT,
};

/* Each ring's records come in order of time, and lie together in a block as a run. So the consumer
 * has few runs to merge, and keeps nothing for each record. */
struct queue {
	int descriptor; /* Readable when something has been published. */
	/* These two may be changed before the first push. */
	bool keeps_order; /* Records come out as they went in, whatever their times. */
	size_t lane_limits[LANE_COUNT];
	/* The producer's. */
	size_t taken_bytes[LANE_COUNT]; /* A lane holds this, less its `freed_bytes`. */
	struct queue_block *filling;
	sorted_runs unpublished;
	uint64_t run_count;
	uint64_t last_pushed_ns;
	uint64_t pushed_bytes; /* Since the last queue_publish. */
	bool has_new_code;     /* A mapping waits to be published. Its file may soon be gone. */
	/* Under the lock. */
	pthread_mutex_t lock;
	sorted_runs published;
	ARRAY(struct queue_block *) spare;
	size_t spare_bytes;
	uint64_t complete_ns;
	_Atomic size_t freed_bytes[LANE_COUNT]; /* Either thread may read these without the lock. */
	/* The consumer's. */
	sorted_runs heap;
	uint64_t released_ns;           /* Records up to this time may be taken. */
	struct queue_block *just_ended; /* The block of a run whose last record is still in use. */
};

/* With `sample_bytes` at 0, the samples' lane has its default room. */
bool queue_init(struct queue *queue, size_t sample_bytes, struct error *error);
void queue_deinit(struct queue *queue);

/* Copies a live run's record, and all that it points to. False if its lane is full. */
bool queue_push(struct queue *queue, enum queue_lane lane, const struct record *record);
PRINTF_LIKE(2) void queue_notice(struct queue *queue, const char *format, ...);

/* Hands over what was pushed, with the promise that nothing older than `complete_ns` will follow.
 * UINT64_MAX ends the queue. */
void queue_publish(struct queue *queue, uint64_t complete_ns);

/* Whether enough has been pushed to wake the consumer ahead of time. */
static inline bool queue_is_worth_publishing(const struct queue *queue)
{
	return queue->has_new_code ||
	       queue->pushed_bytes >= MIN(4 * MIB, queue->lane_limits[LANE_SAMPLES] / 16);
}

/* The record lasts until the next call. */
enum source_result queue_take(struct queue *queue, struct record *record);
