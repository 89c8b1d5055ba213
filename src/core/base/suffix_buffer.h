/* Bytes that change at their front, as a stack and its list of frames do. They lie at the end of
 * their room, so what stays need not move. All zeroes is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct suffix_buffer {
	uint8_t *room;
	size_t capacity;
	size_t size;
};

void suffix_buffer_deinit(struct suffix_buffer *buffer);

/* Keeps the last `kept` bytes, and returns the start of `fresh` unset ones in front of them. It is
 * aligned if both are whole words. */
void *suffix_buffer_renew(struct suffix_buffer *buffer, size_t fresh, size_t kept);

/* The same, and copies the fresh bytes in. */
const void *suffix_buffer_update(struct suffix_buffer *buffer, const void *bytes, size_t fresh,
				 size_t kept);

/* For a buffer of words: takes these, and returns how many at their end it had already. */
size_t suffix_buffer_follow(struct suffix_buffer *buffer, const uint64_t *words, size_t count);

static inline void *suffix_buffer_start(const struct suffix_buffer *buffer)
{
	return buffer->room + buffer->capacity - buffer->size;
}
