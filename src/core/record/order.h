/* Sorts the records of several rings by time. Records with the same time keep their order.
 *
 * A round is one read of every ring. If round N saw a record of time T, every record up to T had
 * been written by then, and is read by the end of round N + 1. So the end of a round releases all
 * records up to the newest time of the round before it. */
#pragma once

#include "core/base/cursor.h"
#include "core/record/merge.h"

struct order_item {
	uint64_t time_ns;
	uint64_t sequence;
	const void *bytes;
	size_t size;
	void *owned; /* Equals `bytes` if they are a copy that the order frees. */
};

struct order_slot {
	struct order_item item;
	uint32_t next; /* The next of its sorted run, or of the free list. */
};

/* All zeroes is an empty order. */
struct order {
	ARRAY(struct order_slot) slots;
	sorted_runs heap; /* A run's `next` is the link to its first slot. */
	size_t count;
	uint32_t first_free;
	uint32_t last_added;
	uint64_t sequence;
	uint64_t newest_ns;
	uint64_t round_newest_ns; /* newest_ns at the end of the last round. */
	uint64_t released_ns;     /* Records up to this time may be taken. UINT64_MAX at the end. */
	size_t owned_bytes;
	void *last_taken;
};

void order_deinit(struct order *order);

/* Holds bytes that the caller keeps in place until they have been taken. */
void order_borrow(struct order *order, uint64_t time_ns, struct cursor bytes);

/* Holds a copy, aligned for wire_decode. */
void order_copy(struct order *order, uint64_t time_ns, struct cursor bytes);

void order_end_round(struct order *order);

/* The oldest released record, if there is one. A copy lasts until the next call. */
bool order_take(struct order *order, struct order_item *item);

/* The oldest record, even if it is not released: for a caller at its memory limit. */
bool order_take_oldest(struct order *order, struct order_item *item);
