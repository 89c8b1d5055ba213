#include "core/formats/ptop/recursion.h"

#include "core/base/map.h"

static bool is_mark(uint64_t word)
{
	return word >= (uint64_t)PERF_CONTEXT_MAX;
}

static uint32_t count_frames(const struct sample_record *sample)
{
	uint32_t frames = 0;
	for (uint32_t index = 0; index < sample->chain_length; index++)
		frames += !is_mark(sample->chain[index]);
	return frames;
}

bool recursion_shorten(struct sample_record *sample, uint32_t frames, struct buffer *room)
{
	const uint32_t length = sample->chain_length;
	int64_t excess = length > frames ? (int64_t)count_frames(sample) - frames : 0;
	if (excess <= 0)
		return false;
	ARRAY_RESERVE(room, length * sizeof *sample->chain);
	/* Filled from the end, as the root comes last. A height of 1 is the root. */
	uint64_t *const end = (uint64_t *)(void *)room->items + length;
	CLEANUP(map_deinit) struct map last_heights = {0};
	uint32_t height = 0;
	uint32_t newest_address = 0; /* The height of the last new one. */
	for (uint32_t index = length; index--;) {
		const uint64_t word = sample->chain[index];
		uint64_t *last = map_at(&last_heights, word);
		if (!*last || is_mark(word)) {
			newest_address = height + 1;
		} else if (excess > 0 && *last >= newest_address && *last <= height &&
			   *(end - *last) == word) {
			excess -= height + 1 - (int64_t)*last;
			height = (uint32_t)*last;
			continue;
		}
		*last = ++height;
		*(end - height) = word;
	}
	sample->chain = end - height;
	sample->chain_length = height;
	return height < length;
}
