#include "core/model/history.h"

#define FINEST_SLICE_NS (10 * NS_PER_MS)

void history_deinit(struct history *history)
{
	ARRAY_FREE(&history->entries);
	ARRAY_FREE(&history->weights);
	intern_table_deinit(&history->contexts);
	intern_table_deinit(&history->data_pages);
}

size_t history_bytes(const struct history *history)
{
	return ARRAY_BYTES(&history->entries) + ARRAY_BYTES(&history->weights) +
	       history->data_pages.count * sizeof(struct data_page) +
	       map_bytes(&history->data_pages.numbers);
}

size_t history_entry_bytes(const struct history *history)
{
	return sizeof(struct entry) + (history->weights.count ? sizeof(struct sample_weights) : 0);
}

void history_append(struct history *history, const struct entry *entry)
{
	const uint64_t latest_ns =
		history->entries.count ? ARRAY_LAST(&history->entries)->time_ns : 0;
	ARRAY_PUSH(&history->entries, *entry);
	ARRAY_LAST(&history->entries)->time_ns = MAX(entry->time_ns, latest_ns);
	if (history->weights.count)
		ARRAY_EXTEND(&history->weights, history->entries.count);
}

void history_weigh_last(struct history *history, const struct sample_weights *weights)
{
	if (!memcmp(weights, &(struct sample_weights){0}, sizeof *weights))
		return;
	ARRAY_EXTEND(&history->weights, history->entries.count);
	*ARRAY_LAST(&history->weights) = *weights;
}

size_t history_find(const struct history *history, uint64_t time_ns)
{
	return ARRAY_COUNT_WHILE(entry, &history->entries, entry->time_ns < time_ns);
}

static bool can_merge(const struct entry *first, const struct entry *second)
{
	return first->stack == second->stack && first->context == second->context &&
	       first->data_page == second->data_page &&
	       !((first->samples ^ second->samples) & ENTRY_IS_BULK);
}

/* Adds the entry at `from` to that at `to`. False, with nothing added, if the sum has no room. */
static bool add_entry(struct history *history, size_t to, size_t from)
{
	struct entry *sum = &history->entries.items[to];
	const struct entry *entry = &history->entries.items[from];
	const uint32_t added = entry->samples & ~ENTRY_IS_BULK;
	if ((sum->samples & ~ENTRY_IS_BULK) + added >= ENTRY_IS_BULK)
		return false;
	sum->samples += added;
	sum->period += entry->period;
	if (history->weights.count)
		sample_weights_add(&history->weights.items[to], history->weights.items[from]);
	return true;
}

/* Adds each entry from `first` up to `end` to the latest that is equal to it, and moves those that
 * remain up to just below `top`. Returns where they start. */
static size_t merge_equals(struct history *history, size_t first, size_t end, size_t top)
{
	const struct entry *entries = history->entries.items;
	size_t slot_count = 16;
	while (slot_count < (end - first) + (end - first) / 2)
		slot_count *= 2;
	/* Indices counted from 1. */
	AUTO_FREE uint32_t *slots = memory_zeroed(slot_count, sizeof *slots);
	for (size_t index = end; index-- > first;) {
		const struct entry *entry = &entries[index];
		size_t slot = hash_number(hash_number(map_pair(entry->stack, entry->context)) +
					  entry->data_page) &
			      (slot_count - 1);
		while (slots[slot] && !can_merge(&entries[slots[slot] - 1], entry))
			slot = (slot + 1) & (slot_count - 1);
		if (!slots[slot] || !add_entry(history, slots[slot] - 1, index)) {
			slots[slot] = (uint32_t)top--;
			history->entries.items[top] = *entry;
			if (history->weights.count)
				history->weights.items[top] = history->weights.items[index];
		}
	}
	return top;
}

static void drop_first(struct history *history, size_t count)
{
	ARRAY_DROP_FIRST(&history->entries, count);
	if (history->weights.count)
		ARRAY_DROP_FIRST(&history->weights, count);
}

/* Merges the first `count` entries by slice, and returns how many they have become. */
static size_t merge_slices(struct history *history, size_t count)
{
	struct entry *entries = history->entries.items;
	for (size_t index = 0; index < count; index++)
		entries[index].time_ns -= entries[index].time_ns % history->slice_ns;
	size_t top = count;
	for (size_t first = count, end = count; end; end = first) {
		while (first && entries[first - 1].time_ns == entries[end - 1].time_ns)
			first--;
		top = merge_equals(history, first, end, top);
	}
	drop_first(history, top);
	return count - top;
}

void history_sum(struct history *history, uint64_t from_ns, uint64_t to_ns)
{
	const size_t first = history_find(history, from_ns);
	const size_t end = history_find(history, MAX(from_ns, to_ns));
	size_t top = merge_equals(history, end, history->entries.count, history->entries.count);
	top = merge_equals(history, first, end, top);
	drop_first(history, merge_equals(history, 0, first, top));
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
