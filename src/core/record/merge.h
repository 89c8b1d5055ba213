/* Merges runs of records that are each in order of time. The runs lie in a binary heap, with the
 * one whose next record is oldest first. */
#pragma once

#include "core/base/array.h"

struct sorted_run {
	uint64_t time_ns; /* Of the record at `next`. */
	uint64_t number;  /* Among records with the same time, the lower number comes first. */
	/* Where its records are, in the owner's terms. */
	void *block;
	size_t next;
	size_t end;
};

typedef ARRAY(struct sorted_run) sorted_runs;

static inline bool merge_precedes(const struct sorted_run *first, const struct sorted_run *second)
{
	return first->time_ns != second->time_ns ? first->time_ns < second->time_ns
						 : first->number < second->number;
}

static inline void merge_add(sorted_runs *heap, struct sorted_run run)
{
	ARRAY_PUSH(heap, run);
	size_t hole = heap->count - 1;
	for (; hole && merge_precedes(&run, &heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->items[hole] = heap->items[(hole - 1) / 2];
	heap->items[hole] = run;
}

/* Call it after advancing the first run, which mostly stays first. */
static inline void merge_reorder(sorted_runs *heap)
{
	struct sorted_run *runs = heap->items;
	for (size_t at = 0, child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count && merge_precedes(&runs[child + 1], &runs[child]);
		if (!merge_precedes(&runs[child], &runs[at]))
			break;
		const struct sorted_run later = runs[at];
		runs[at] = runs[child];
		runs[child] = later;
	}
}

static inline void merge_remove_first(sorted_runs *heap)
{
	heap->items[0] = heap->items[--heap->count];
	merge_reorder(heap);
}
