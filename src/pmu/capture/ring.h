/* A ring that the kernel writes records to. It belongs to a dummy event, so that it outlives the
 * threads and events that are sent to it, and polling it never hangs up. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "pmu/kernel.h"

struct ring {
	const struct kernel *kernel;
	int descriptor;
	int cpu;
	struct perf_event_mmap_page *page; /* NULL if it did not open. */
	const uint8_t *data;
	uint64_t size;
	uint64_t head; /* As last seen. */
	uint64_t tail; /* Read so far; the kernel learns of it in ring_release. */
	uint64_t prefetched;
	struct buffer joined;         /* A record that wraps around the end, in one piece. */
	struct buffer_losses *losses; /* Its entry in the loss ledger, or NULL. */
};

/* `size` is a power of two, in whole pages. It wakes its poller after every `wake_bytes`. False
 * with errno set. */
bool ring_open(struct ring *ring, const struct kernel *kernel, pid_t tid, int cpu, uint64_t size,
	       uint64_t wake_bytes);
void ring_close(struct ring *ring);

/* Makes an event write its records to this ring. */
void ring_add_writer(const struct ring *ring, int descriptor);

/* The largest size, up to `size`, at which locked memory allows `count` more rings; or 0. */
uint64_t ring_largest_size(const struct kernel *kernel, size_t count, uint64_t size);

/* Looks for new records, and returns how much of the ring is in use. */
uint64_t ring_refresh(struct ring *ring);

/* The next of the records that ring_refresh saw, aligned. It lasts until the next call. */
bool ring_next(struct ring *ring, struct cursor *record);

/* Throws away all that waits. False if nothing did. */
bool ring_discard(struct ring *ring);

/* Lets the kernel reuse what was read. Returns how much of the ring was in use before. */
uint64_t ring_release(struct ring *ring);
