/* Sorts the records of several rings by time. Records with the same time keep their order.
 *
 * A round is one read of every ring. If round N saw a record of time T, every record up to T had
 * been written by then, and is read by the end of round N + 1. So the end of a round releases all
 * records up to the newest time of the round before it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/array.h"

struct order_item {
	uint64_t time_ns;
	uint64_t sequence;
	uint64_t tag; /* For the caller's use, such as the number of a ring. */
	const void *bytes;
	void *owned; /* Equals `bytes` if they are a copy that the order frees. */
	size_t size;
};

struct order_slot {
	struct order_item item;
	uint32_t next; /* The next of its sorted run, or of the free list. */
};

/* All zeroes is an empty order. */
struct order {
	ARRAY(struct order_slot) slots;
	ARRAY(uint32_t) heap; /* The first record of each run, oldest on top. */
	size_t count;
	uint32_t first_free;
	uint32_t last_added;
	uint64_t sequence;
	uint64_t newest_ns;
	uint64_t round_newest_ns; /* newest_ns at the end of the last round. */
	uint64_t released_ns;     /* Records up to this time may be taken. */
	size_t owned_bytes;
	void *last_taken;
};

void order_deinit(struct order *order);

/* Holds bytes that the caller keeps in place until they have been taken. */
void order_borrow(struct order *order, uint64_t time_ns, const void *bytes, size_t size,
		  uint64_t tag);

/* Holds a copy, aligned for wire_decode. */
void order_copy(struct order *order, uint64_t time_ns, const void *bytes, size_t size,
		uint64_t tag);

void order_end_round(struct order *order);

/* Releases all up to this time; UINT64_MAX at the end of the stream. */
void order_release(struct order *order, uint64_t time_ns);

/* The oldest released record, if there is one. A copy lasts until the next call. */
bool order_take(struct order *order, struct order_item *item);

/* The oldest record, even if it is not released: for a caller at its memory limit. */
bool order_take_oldest(struct order *order, struct order_item *item);
