#include "core/model/budget/shortlist.h"

static int compare_candidates(const void *first_candidate, const void *second_candidate)
{
	const struct candidate *first = first_candidate;
	const struct candidate *second = second_candidate;
	return COMPARE(second->weight, first->weight) ?: COMPARE(first->number, second->number);
}

void shortlist_choose(shortlist *list, size_t bytes, size_t fewest, bool *stays)
{
	ARRAY_SORT(list, compare_candidates);
	size_t taken = 0;
	for (size_t rank = 0; rank < list->count; rank++) {
		taken += list->items[rank].bytes;
		if (taken > bytes && rank >= fewest)
			break;
		stays[list->items[rank].number] = true;
	}
	ARRAY_FREE(list);
}

double shortlist_weight(const struct profile *profile, const struct entry *entry)
{
	const struct profile_event *event =
		&profile->events.items[history_context(&profile->history, entry)->event];
	return event->period ? (double)entry->period / (double)event->period
			     : (double)entry_samples(entry) / (double)MAX(event->samples, 1);
}
