#include "core/symbols/spans.h"

enum {
	DIGIT_BITS = 11,
	DIGIT_VALUES = 1 << DIGIT_BITS,
	DEEPEST_NESTING = 32,
	FEWEST_INDEXED = 256,
	SPANS_PER_BUCKET = 2,
};

static void sort_by_digit(const struct span *from, struct span *to, size_t count, unsigned shift)
{
	uint32_t places[DIGIT_VALUES] = {0};
	for (size_t index = 0; index < count; index++)
		places[(from[index].start >> shift) % DIGIT_VALUES]++;
	for (uint32_t digit = 0, next = 0; digit < DIGIT_VALUES; digit++) {
		const uint32_t holders = places[digit];
		places[digit] = next;
		next += holders;
	}
	for (size_t index = 0; index < count; index++)
		to[places[(from[index].start >> shift) % DIGIT_VALUES]++] = from[index];
}

void spans_sort(struct spans *spans)
{
	uint64_t differing_bits = 0;
	bool sorted = true;
	for (size_t index = 1; index < spans->count; index++) {
		differing_bits |= spans->items[index].start ^ spans->items[0].start;
		sorted &= spans->items[index - 1].start <= spans->items[index].start;
	}
	if (sorted)
		return;
	struct span *spare = memory_resize(NULL, spans->count, sizeof *spare);
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((differing_bits >> shift) % DIGIT_VALUES == 0)
			continue;
		struct span *from = spans->items;
		sort_by_digit(from, spare, spans->count, shift);
		spans->items = spare;
		spare = from;
	}
	spans->capacity = spans->count;
	free(spare);
}

void spans_index(struct spans *spans)
{
	if (spans->count < FEWEST_INDEXED)
		return;
	const uint64_t first = spans->items[0].start;
	const uint64_t extent = ARRAY_LAST(spans)->start - first;
	while (extent >> spans->bucket_shift > spans->count / SPANS_PER_BUCKET)
		spans->bucket_shift++;
	for (uint32_t rank = 0; rank < spans->count; rank++)
		while (spans->ranks.count <= (spans->items[rank].start - first) >>
		       spans->bucket_shift)
			ARRAY_PUSH(&spans->ranks, rank);
	ARRAY_PUSH(&spans->ranks, (uint32_t)spans->count);
}

void spans_deinit(struct spans *spans)
{
	free(spans->items);
	free(spans->ranks.items);
	*spans = (struct spans){0};
}

size_t spans_rank(const struct spans *spans, uint64_t address)
{
	if (!spans->count || address < spans->items[0].start)
		return 0;
	size_t first = 0;
	size_t left = spans->count;
	if (spans->ranks.count) {
		const uint64_t bucket =
			MIN((address - spans->items[0].start) >> spans->bucket_shift,
			    spans->ranks.count - 2);
		first = MAX(spans->ranks.items[bucket], 1) - 1;
		left = spans->ranks.items[bucket + 1] - first;
	}
	/* Written to compile without a branch, which the CPU could not predict. */
	const struct span *low = spans->items + first;
	for (; left > 1; left -= left / 2)
		low = low[left / 2].start <= address ? low + left / 2 : low;
	return (size_t)(low - spans->items) + 1;
}

struct span *spans_find(const struct spans *spans, uint64_t address)
{
	const size_t rank = spans_rank(spans, address);
	for (size_t back = 1; back <= MIN(rank, DEEPEST_NESTING); back++) {
		struct span *span = &spans->items[rank - back];
		if (address - span->start < span->size)
			return span;
	}
	return NULL;
}
