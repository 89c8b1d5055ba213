/* Hot sets: how few pages hold most of a segment's samples. */
#include "core/query/pages/tally.h"

const unsigned HOT_PERCENTS[HOT_LEVELS] = {50, 90, 99};

static int compare_periods_descending(const void *first, const void *second)
{
	return COMPARE(((const struct map_slot *)second)->key,
		       ((const struct map_slot *)first)->key);
}

/* A million pages have few distinct weights, so this sorts the weights and not the pages. */
static struct hot_set hot_set_of(const struct map *pages_of_period, uint64_t total)
{
	ARRAY(struct map_slot) groups = {0};
	struct map_slot slot;
	for (size_t position = 0; map_next(pages_of_period, &position, &slot);) {
		if (slot.key)
			ARRAY_PUSH(&groups, slot);
	}
	ARRAY_SORT(&groups, compare_periods_descending);
	struct hot_set set = {0};
	for (size_t level = 0; level < HOT_LEVELS; level++) {
		const unsigned percent = HOT_PERCENTS[level];
		uint64_t wanted = total / 100 * percent + (total % 100 * percent + 99) / 100;
		for (size_t index = 0; wanted && index < groups.count; index++) {
			const struct map_slot *group = &groups.items[index];
			const uint64_t taken = MIN(group->value, (wanted - 1) / group->key + 1);
			set.pages[level] += taken;
			wanted -= MIN(wanted, taken * group->key);
		}
	}
	ARRAY_FREE(&groups);
	return set;
}

/* Text that was copied onto huge pages need not line up with its file: their addresses decide. */
static uint64_t shift_to_huge_pages(const struct pages *pages, const struct page_segment *segment)
{
	ARRAY_EACH(spot, &segment->spots) {
		if (spot->page_bytes >= pages->huge_bytes && spot->address)
			return (spot->address - spot->place) % pages->huge_bytes;
	}
	return 0;
}

/* Counts as if no page were smaller than `least_bytes`. Spots are in order, so of each size only
 * one page is open at a time. */
static struct hot_set measure(const struct page_segment *segment, uint64_t least_bytes,
			      uint64_t shift)
{
	struct {
		uint64_t page;
		uint64_t period;
	} open[64] = {0};
	CLEANUP(map_deinit) struct map pages_of_period = {0};
	ARRAY_EACH(spot, &segment->spots) {
		const int power = 63 - __builtin_clzll(MAX(spot->page_bytes, least_bytes));
		const uint64_t page = (spot->place + shift) >> power;
		if (open[power].page != page) {
			++*map_at(&pages_of_period, open[power].period);
			open[power].page = page;
			open[power].period = 0;
		}
		open[power].period += spot->weight.period;
	}
	for (size_t power = 0; power < COUNT_OF(open); power++)
		++*map_at(&pages_of_period, open[power].period);
	return hot_set_of(&pages_of_period, segment->weight.period);
}

void pages_measure_hot_sets(const struct pages *pages, struct page_segment *segment)
{
	const uint64_t shift = shift_to_huge_pages(pages, segment);
	segment->hot = measure(segment, pages->base_bytes, shift);
	segment->hot_if_huge = measure(segment, pages->huge_bytes, shift);
}
