/* Records made from /proc, for what happened before sampling began or while records were lost. */
#pragma once

#include "pmu/capture/queue.h"

struct snapshot {
	struct queue *queue;
	bool with_data;         /* Mappings that cannot be executed are wanted too. */
	uint32_t off_cpu_event; /* Or NO_ID. */
	struct perf_event_attr off_cpu_attr;
};

/* A thread's name as of `time_ns` and, unless `state_ns` is UNKNOWN, its state as of then. */
void snapshot_thread(const struct snapshot *snapshot, int32_t pid, int32_t tid, uint64_t time_ns,
		     uint64_t state_ns);

/* Yields nothing if the mappings still have the hash in *known, which it updates. */
void snapshot_mappings(const struct snapshot *snapshot, int32_t pid, uint64_t time_ns,
		       uint64_t *known);

void snapshot_kernel(const struct snapshot *snapshot);

/* If the thread of `about` waits in the kernel, yields an off-cpu sample of where, and a switch. */
void sleepers_describe(const struct snapshot *snapshot, struct record about);
