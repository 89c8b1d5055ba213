#include "core/model/history.h"

#define FINEST_SLICE_NS (10 * NS_PER_MS)

void history_deinit(struct history *history)
{
	ARRAY_FREE(&history->entries);
	intern_table_deinit(&history->contexts);
	intern_table_deinit(&history->data_pages);
}

size_t history_bytes(const struct history *history)
{
	return ARRAY_BYTES(&history->entries) +
	       history->data_pages.count * sizeof(struct data_page) +
	       map_bytes(&history->data_pages.numbers);
}

void history_append(struct history *history, const struct entry *entry)
{
	const uint64_t latest_ns =
		history->entries.count ? ARRAY_LAST(&history->entries)->time_ns : 0;
	ARRAY_PUSH(&history->entries, *entry);
	ARRAY_LAST(&history->entries)->time_ns = MAX(entry->time_ns, latest_ns);
}

size_t history_find(const struct history *history, uint64_t time_ns)
{
	size_t low = 0;
	for (size_t high = history->entries.count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		if (history->entries.items[middle].time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool can_merge(const struct entry *first, const struct entry *second)
{
	return first->stack == second->stack && first->context == second->context &&
	       first->data_page == second->data_page &&
	       !((first->samples ^ second->samples) & ENTRY_IS_BULK);
}

/* False, with nothing added, if the sum has no room. */
static bool add_to(struct entry *sum, const struct entry *entry)
{
	const uint32_t added = entry->samples & ~ENTRY_IS_BULK;
	if ((sum->samples & ~ENTRY_IS_BULK) + added >= ENTRY_IS_BULK)
		return false;
	sum->samples += added;
	sum->period += entry->period;
	return true;
}

/* Adds each of `count` entries to the first that is equal to it, and moves those that remain down
 * to `kept`. Returns where they end. */
static struct entry *merge_equals(struct entry *kept, const struct entry *entries, size_t count)
{
	size_t slot_count = 16;
	while (slot_count < count + count / 2)
		slot_count *= 2;
	/* Positions counted from 1. */
	AUTO_FREE uint32_t *slots = memory_zeroed(slot_count, sizeof *slots);
	uint32_t kept_count = 0;
	for (size_t index = 0; index < count; index++) {
		const struct entry entry = entries[index];
		size_t slot = hash_number(hash_number(map_pair(entry.stack, entry.context)) +
					  entry.data_page) &
			      (slot_count - 1);
		while (slots[slot] && !can_merge(&kept[slots[slot] - 1], &entry))
			slot = (slot + 1) & (slot_count - 1);
		if (!slots[slot] || !add_to(&kept[slots[slot] - 1], &entry)) {
			kept[kept_count++] = entry;
			slots[slot] = kept_count;
		}
	}
	return kept + kept_count;
}

/* Merges the first `count` entries by slice, and returns how many they have become. */
static size_t merge_slices(struct history *history, size_t count)
{
	struct entry *entries = history->entries.items;
	for (size_t index = 0; index < count; index++)
		entries[index].time_ns -= entries[index].time_ns % history->slice_ns;
	struct entry *kept = entries;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end].time_ns == entries[first].time_ns)
			end++;
		kept = merge_equals(kept, entries + first, end - first);
	}
	memmove(kept, entries + count, (history->entries.count - count) * sizeof *entries);
	history->entries.count -= (size_t)(entries + count - kept);
	return (size_t)(kept - entries);
}

static void reverse(struct entry *first, struct entry *end)
{
	while (end - first > 1) {
		const struct entry last = *--end;
		*end = *first;
		*first++ = last;
	}
}

void history_sum(struct history *history, uint64_t from_ns, uint64_t to_ns)
{
	if (!history->entries.count)
		return;
	struct entry *entries = history->entries.items;
	const size_t bounds[] = {0, history_find(history, from_ns),
				 history_find(history, MAX(from_ns, to_ns)),
				 history->entries.count};
	struct entry *kept = entries;
	for (size_t part = 0; part + 1 < COUNT_OF(bounds); part++) {
		struct entry *const start = kept;
		reverse(entries + bounds[part], entries + bounds[part + 1]);
		kept = merge_equals(start, entries + bounds[part], bounds[part + 1] - bounds[part]);
		reverse(start, kept);
	}
	history->entries.count = (size_t)(kept - entries);
}

void history_merge(struct history *history, size_t limit)
{
	if (history->entries.count <= limit)
		return;
	size_t older = history->entries.count - limit / 2;
	history->merged_until_ns =
		MAX(history->merged_until_ns, history->entries.items[older - 1].time_ns + 1);
	history->slice_ns = MAX(history->slice_ns, FINEST_SLICE_NS);
	for (;;) {
		older = merge_slices(history, older);
		if (history->entries.count <= limit ||
		    history->slice_ns >= history->merged_until_ns / 4)
			return;
		history->slice_ns *= 2;
	}
}
