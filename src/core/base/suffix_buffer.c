#include "core/base/suffix_buffer.h"

#include "core/base/array.h"

enum {
	GROWTH_STEP_BYTES = 512,
	/* memcmp is several times as fast as a loop, but does not say where a difference is. */
	LONGEST_STRIDE_WORDS = 256,
};

void suffix_buffer_deinit(struct suffix_buffer *buffer)
{
	free(buffer->room);
	*buffer = (struct suffix_buffer){0};
}

void *suffix_buffer_renew(struct suffix_buffer *buffer, size_t fresh, size_t kept)
{
	const size_t size = fresh + kept;
	if (size >= buffer->capacity || array_is_sparse(size, buffer->capacity)) {
		const size_t capacity =
			((size + size / 2) / GROWTH_STEP_BYTES + 1) * GROWTH_STEP_BYTES;
		uint8_t *room = memory_resize(NULL, capacity, 1);
		if (kept)
			memcpy(room + capacity - kept, buffer->room + buffer->capacity - kept,
			       kept);
		free(buffer->room);
		*buffer = (struct suffix_buffer){room, capacity};
	}
	buffer->size = size;
	return suffix_buffer_start(buffer);
}

const void *suffix_buffer_update(struct suffix_buffer *buffer, const void *bytes, size_t fresh,
				 size_t kept)
{
	void *start = suffix_buffer_renew(buffer, fresh, kept);
	return fresh ? memcpy(start, bytes, fresh) : start;
}

size_t suffix_buffer_follow(struct suffix_buffer *buffer, const uint64_t *words, size_t count)
{
	const size_t most = MIN(count, buffer->size / sizeof *words);
	size_t same = 0;
	if (most) {
		const uint64_t *old_end = (const void *)(buffer->room + buffer->capacity);
		const uint64_t *new_end = words + count;
		for (size_t stride = LONGEST_STRIDE_WORDS; stride > 1; stride /= 16)
			while (same + stride <= most &&
			       !memcmp(old_end - same - stride, new_end - same - stride,
				       stride * sizeof *words))
				same += stride;
		while (same < most && *(old_end - same - 1) == *(new_end - same - 1))
			same++;
	}
	suffix_buffer_update(buffer, words, (count - same) * sizeof *words, same * sizeof *words);
	return same;
}
