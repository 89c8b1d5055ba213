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

static void set_count(struct history *history, size_t count)
{
	history->entries.count = count;
	history->weights.count = MIN(history->weights.count, count);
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

static void move_entry(struct history *history, size_t to, size_t from)
{
	history->entries.items[to] = history->entries.items[from];
	if (history->weights.count)
		history->weights.items[to] = history->weights.items[from];
}

/* Adds each entry from `first` up to `end` to the earliest that is equal to it, and moves those
 * that remain down to `start`. Returns where they end. */
static size_t merge_equals(struct history *history, size_t start, size_t first, size_t end)
{
	const struct entry *entries = history->entries.items;
	size_t slot_count = 16;
	while (slot_count < (end - first) + (end - first) / 2)
		slot_count *= 2;
	/* Indices counted from 1. */
	AUTO_FREE uint32_t *slots = memory_zeroed(slot_count, sizeof *slots);
	size_t kept = start;
	for (size_t index = first; index < end; index++) {
		const struct entry *entry = &entries[index];
		size_t slot = hash_number(hash_number(map_pair(entry->stack, entry->context)) +
					  entry->data_page) &
			      (slot_count - 1);
		while (slots[slot] && !can_merge(&entries[slots[slot] - 1], entry))
			slot = (slot + 1) & (slot_count - 1);
		if (!slots[slot] || !add_entry(history, slots[slot] - 1, index)) {
			move_entry(history, kept++, index);
			slots[slot] = (uint32_t)kept;
		}
	}
	return kept;
}

/* Merges the first `count` entries by slice, and returns how many they have become. */
static size_t merge_slices(struct history *history, size_t count)
{
	struct entry *entries = history->entries.items;
	for (size_t index = 0; index < count; index++)
		entries[index].time_ns -= entries[index].time_ns % history->slice_ns;
	size_t kept = 0;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end].time_ns == entries[first].time_ns)
			end++;
		kept = merge_equals(history, kept, first, end);
	}
	const size_t newer = history->entries.count - count;
	for (size_t index = 0; index < newer; index++)
		move_entry(history, kept + index, count + index);
	set_count(history, kept + newer);
	return kept;
}

static void reverse(struct history *history, size_t first, size_t end)
{
	while (end - first > 1) {
		const struct entry last = history->entries.items[--end];
		const struct sample_weights weights =
			history_weights(history, &history->entries.items[end]);
		move_entry(history, end, first);
		if (history->weights.count)
			history->weights.items[first] = weights;
		history->entries.items[first++] = last;
	}
}

void history_sum(struct history *history, uint64_t from_ns, uint64_t to_ns)
{
	const size_t bounds[] = {0, history_find(history, from_ns),
				 history_find(history, MAX(from_ns, to_ns)),
				 history->entries.count};
	size_t kept = 0;
	for (size_t part = 0; part + 1 < COUNT_OF(bounds); part++) {
		const size_t start = kept;
		reverse(history, bounds[part], bounds[part + 1]);
		kept = merge_equals(history, start, bounds[part], bounds[part + 1]);
		reverse(history, start, kept);
	}
	set_count(history, kept);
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
