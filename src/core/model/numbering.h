/* Allocates row numbers for a table, and reuses those that are freed. A number that another thread
 * may still hold is reused only after two more calls of numbering_lend. All zeroes is an empty
 * allocator. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/array.h"

struct number_state {
	uint32_t loans : 30; /* The count of numbering_lend calls when it was allocated. */
	uint32_t vacant : 1;
	uint32_t pinned : 1;
};

typedef ARRAY(uint32_t) number_list;

struct numbering {
	ARRAY(struct number_state) states;
	number_list free;
	number_list waiting[2]; /* Freed since the last numbering_lend, and since the one before. */
	uint32_t loans : 30;
	size_t in_use;
};

void numbering_deinit(struct numbering *numbering);

/* A number that was given back, or else the next new one. */
uint32_t numbering_take(struct numbering *numbering);
void numbering_give_back(struct numbering *numbering, uint32_t number);

/* Says that another thread may now hold any number that is in use. */
void numbering_lend(struct numbering *numbering);

/* The number will never stand for another row. One that was never taken is ignored. */
void numbering_pin(struct numbering *numbering, uint32_t number);

static inline bool numbering_is_vacant(const struct numbering *numbering, uint32_t number)
{
	return numbering->states.items[number].vacant;
}

static inline bool numbering_is_pinned(const struct numbering *numbering, uint32_t number)
{
	return numbering->states.items[number].pinned;
}

/* Puts a row into `array` under a number of its own, which is the result. */
#define NUMBERING_ADD(numbering, array, ...)                                                       \
	({                                                                                         \
		const uint32_t taken_ = numbering_take(numbering);                                 \
		ARRAY_EXTEND(array, (size_t)taken_ + 1);                                           \
		(array)->items[taken_] = (__VA_ARGS__);                                            \
		taken_;                                                                            \
	})
