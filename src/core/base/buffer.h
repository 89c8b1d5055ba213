/* Growable bytes. All zeroes is an empty buffer. */
#pragma once

#include <stdint.h>

#include "core/base/array.h"

struct buffer {
	uint8_t *items;
	size_t count;
	size_t capacity;
};

void buffer_deinit(struct buffer *buffer);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);

/* The contents as a text, valid until the next change. */
NEVER_NULL const char *buffer_text(struct buffer *buffer);

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	ARRAY_RESERVE(buffer, buffer->count + size);
	if (size)
		memcpy(buffer->items + buffer->count, bytes, size);
	buffer->count += size;
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

static inline void buffer_append_spaces(struct buffer *buffer, size_t count)
{
	ARRAY_RESERVE(buffer, buffer->count + count);
	memset(buffer->items + buffer->count, ' ', count);
	buffer->count += count;
}

static inline void buffer_u32(struct buffer *buffer, uint32_t value)
{
	buffer_append(buffer, &value, sizeof value);
}

static inline void buffer_u64(struct buffer *buffer, uint64_t value)
{
	buffer_append(buffer, &value, sizeof value);
}
