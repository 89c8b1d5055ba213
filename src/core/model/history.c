#include "core/model/history.h"

#define FINEST_SLICE_NS (10 * NS_PER_MS)

void history_deinit(struct history *history)
{
	ARRAY_FREE(&history->entries);
	intern_table_deinit(&history->settings);
	intern_table_deinit(&history->data_pages);
}

size_t history_bytes(const struct history *history)
{
	return ARRAY_BYTES(&history->entries) + history->settings.count * sizeof(struct setting) +
	       map_bytes(&history->settings.numbers) +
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
	return first->stack == second->stack && first->setting == second->setting &&
	       first->data_page == second->data_page &&
	       first->samples <= UINT32_MAX - second->samples;
}

/* Merges the first `count` entries by slice, and returns how many they have become. */
static size_t merge_slices(struct history *history, size_t count)
{
	struct entry *entries = history->entries.items;
	size_t slot_count = 16;
	while (slot_count < count + count / 2)
		slot_count *= 2;
	/* Positions counted from 1. Those of an earlier slice are as good as free. */
	AUTO_FREE uint32_t *slots = memory_zeroed(slot_count, sizeof *slots);
	size_t kept = 0;
	size_t slice_start = 0;
	for (size_t index = 0; index < count; index++) {
		struct entry entry = entries[index];
		entry.time_ns -= entry.time_ns % history->slice_ns;
		if (kept && entries[kept - 1].time_ns != entry.time_ns)
			slice_start = kept;
		size_t slot = hash_number(hash_number(map_pair(entry.stack, entry.setting)) +
					  entry.data_page) &
			      (slot_count - 1);
		while (slots[slot] > slice_start && !can_merge(&entries[slots[slot] - 1], &entry))
			slot = (slot + 1) & (slot_count - 1);
		if (slots[slot] > slice_start) {
			entries[slots[slot] - 1].samples += entry.samples;
			entries[slots[slot] - 1].period += entry.period;
		} else {
			entries[kept++] = entry;
			slots[slot] = (uint32_t)kept;
		}
	}
	memmove(entries + kept, entries + count,
		(history->entries.count - count) * sizeof *entries);
	history->entries.count -= count - kept;
	return kept;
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
