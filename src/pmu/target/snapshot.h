/* Records made from /proc, for what happened before sampling began or while records were lost. */
#pragma once

#include "core/record/queue.h"
#include "pmu/events/event.h"
#include "pmu/target/usage.h"

enum {
	SNAPSHOT_EXITS_REMEMBERED = 1024
};

/* Set the first four members, and leave the others zero. */
struct snapshot {
	struct queue *queue;
	enum target_kind target_kind;
	const event_list *events;  /* Only snapshot_target reads them. */
	bool with_data;            /* Mappings that cannot be executed are wanted too. */
	struct map known_since_ns; /* By pid: since when all its mappings have been seen. */
	struct map maps_hashes; /* By pid: a hash of its mappings, until a record changes them. */
	uint64_t last_loss_ns;  /* Of side-band records. */
	/* Samples can follow an EXIT, so the last processes to exit are still remembered. */
	pid_t exited[SNAPSHOT_EXITS_REMEMBERED];
	size_t exit_count;
};

void snapshot_deinit(struct snapshot *snapshot);

/* Queues the mappings and names that the target and the kernel have already, and the threads'
 * states as of `state_ns` unless that is UNKNOWN. That can take long, so it calls `drain` now and
 * then. */
void snapshot_target(struct snapshot *snapshot, const struct usage *usage, uint64_t state_ns,
		     void (*drain)(void *context), void *context);

/* Takes the live records in order of time. True if it has queued what must go before this one. */
bool snapshot_follow(struct snapshot *snapshot, const struct record *record);

/* Queues nothing if the mappings are as they were at the last call. */
void snapshot_mappings(struct snapshot *snapshot, int32_t pid, uint64_t time_ns);
