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

static inline void merge_replace_first(sorted_runs *heap, struct sorted_run run)
{
	size_t hole = 0;
	for (size_t child = 1; child < heap->count; child = 2 * hole + 1) {
		child += child + 1 < heap->count &&
			 merge_precedes(&heap->items[child + 1], &heap->items[child]);
		if (!merge_precedes(&heap->items[child], &run))
			break;
		heap->items[hole] = heap->items[child];
		hole = child;
	}
	heap->items[hole] = run;
}

static inline void merge_remove_first(sorted_runs *heap)
{
	merge_replace_first(heap, heap->items[--heap->count]);
}
