/* Puts the records of several rings in order of time. A round is one visit to every ring. A record
 * older than the newest of the round before the last cannot still be on its way, so all up to that
 * time are released. Records with the same time keep the order they came in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/array.h"

struct order_item {
	uint64_t time_ns;
	uint64_t sequence;
	uint64_t tag; /* The caller's own: a ring, a batch, an offset. */
	const void *bytes;
	void *owned; /* `bytes`, if they are the order's to free. */
	size_t size;
};

struct order_held {
	struct order_item item;
	uint32_t next; /* In its run, or among the free ones. */
};

/* All zeroes is an empty order. */
struct order {
	ARRAY(struct order_held) held;
	ARRAY(uint32_t) heap;
	size_t count;
	uint32_t first_free;
	uint32_t last_added;
	uint64_t sequence;
	uint64_t newest_ns;
	uint64_t round_newest_ns;
	uint64_t released_ns; /* Nothing older than this should still come. */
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

/* The same, released or not: for a caller that must not hold more. */
bool order_take_oldest(struct order *order, struct order_item *item);
