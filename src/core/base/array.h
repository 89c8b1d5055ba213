/* A growable array of any type. All zeroes is an empty array. The macros take its address.
 * A local one may be declared AUTO_FREE, since `items` comes first. */
#pragma once

#include <string.h>

#include "core/base/memory.h"

#define ARRAY(type)                                                                                \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

#define ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

#define ARRAY_RESERVE(array, wanted)                                                               \
	((array)->items = array_reserve((array)->items, &(array)->capacity, (wanted),              \
					ARRAY_ITEM_SIZE(array)))

/* The value must not point into the array, which may move. */
#define ARRAY_PUSH(array, ...)                                                                     \
	(ARRAY_RESERVE(array, (array)->count + 1), (array)->items[(array)->count++] = (__VA_ARGS__))

#define ARRAY_INSERT(array, index, value)                                                          \
	(ARRAY_RESERVE(array, (array)->count + 1),                                                 \
	 memmove((array)->items + (index) + 1, (array)->items + (index),                           \
		 ((array)->count++ - (index)) * ARRAY_ITEM_SIZE(array)),                           \
	 (array)->items[index] = (value))

#define ARRAY_DROP_FIRST(array, dropped)                                                           \
	((array)->count -= (dropped),                                                              \
	 (array)->count ? memmove((array)->items, (array)->items + (dropped), ARRAY_BYTES(array))  \
			: NULL)

/* Lengthens the array with zeroed items. It never shortens it. */
#define ARRAY_EXTEND(array, wanted)                                                                \
	((array)->items = array_extend((array)->items, &(array)->count, &(array)->capacity,        \
				       (wanted), ARRAY_ITEM_SIZE(array)))

#define ARRAY_LAST(array) (&(array)->items[(array)->count - 1])
#define ARRAY_BYTES(array) ((array)->count * ARRAY_ITEM_SIZE(array))
#define ARRAY_FREE(array)                                                                          \
	(free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Gives back the room that is not in use. */
#define ARRAY_TRIM(array)                                                                          \
	((array)->items = memory_resize((array)->items, (array)->capacity = (array)->count,        \
					ARRAY_ITEM_SIZE(array)))

/* The same, if that is nearly all of a large array. */
#define ARRAY_TRIM_IF_SPARSE(array)                                                                \
	(array_is_sparse(ARRAY_BYTES(array), (array)->capacity * ARRAY_ITEM_SIZE(array))           \
		 ? (void)ARRAY_TRIM(array)                                                         \
		 : (void)0)

#define ARRAY_SORT(array, compare)                                                                 \
	((array)->count > 1                                                                        \
		 ? qsort((array)->items, (array)->count, ARRAY_ITEM_SIZE(array), compare)          \
		 : (void)0)

/* Keeps, in order, the items that meet the condition, in which `item` points to one. */
#define ARRAY_KEEP_IF(item, array, condition)                                                      \
	({                                                                                         \
		size_t kept_ = 0;                                                                  \
		ARRAY_EACH(item, array)                                                            \
			if (condition)                                                             \
				(array)->items[kept_++] = *(item);                                 \
		(array)->count = kept_;                                                            \
	})

/* Binary search: how many items at the start meet the condition, in which `item` points to one. */
#define ARRAY_COUNT_WHILE(item, array, condition)                                                  \
	({                                                                                         \
		size_t low_ = 0;                                                                   \
		for (size_t high_ = (array)->count; low_ < high_;) {                               \
			const size_t middle_ = low_ + (high_ - low_) / 2;                          \
			const __typeof__(*(array)->items) *item = &(array)->items[middle_];        \
			if (condition)                                                             \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

/* Declares `item` as a pointer to each item in turn. */
#define ARRAY_EACH(item, array)                                                                    \
	for (__typeof__(*(array)->items) *item = (array)->items;                                   \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

static inline bool array_is_sparse(size_t used_bytes, size_t room_bytes)
{
	enum {
		LARGE_BYTES = 64 * 1024,
		PARTS = 16,
	};
	return room_bytes > LARGE_BYTES && used_bytes < room_bytes / PARTS;
}

NEVER_NULL static inline void *array_reserve(void *items, size_t *capacity, size_t wanted,
					     size_t item_size)
{
	if (__builtin_expect(items && wanted <= *capacity, 1))
		return items;
	*capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
	return memory_resize(items, *capacity, item_size);
}

NEVER_NULL static inline void *array_extend(void *items, size_t *count, size_t *capacity,
					    size_t wanted, size_t item_size)
{
	char *bytes = array_reserve(items, capacity, wanted, item_size);
	if (wanted > *count) {
		memset(bytes + *count * item_size, 0, (wanted - *count) * item_size);
		*count = wanted;
	}
	return bytes;
}
