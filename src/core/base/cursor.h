/* Reads untrusted bytes. A read past the end gives zeroes and sets `overrun`, which stays set,
 * so a parser may check once, after its last read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *next;
	size_t left;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){.next = bytes, .left = size};
}

/* The next `count` items of `size` bytes, or NULL. They may be unaligned. */
static inline const void *cursor_take_items(struct cursor *cursor, uint64_t count, size_t size)
{
	uint64_t total = 0;
	if (cursor->overrun || __builtin_mul_overflow(count, size, &total) ||
	    total > cursor->left) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	const uint8_t *taken = cursor->next;
	if (total)
		cursor->next += total;
	cursor->left -= total;
	return taken;
}

static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	return cursor_take_items(cursor, size, 1);
}

static inline void cursor_read(struct cursor *cursor, void *value, size_t size)
{
	const void *bytes = cursor_take(cursor, size);
	if (bytes)
		memcpy(value, bytes, size);
	else
		memset(value, 0, size);
}

#define CURSOR_READER(name, type)                                                                  \
	static inline type name(struct cursor *cursor)                                             \
	{                                                                                          \
		type value;                                                                        \
		cursor_read(cursor, &value, sizeof value);                                         \
		return value;                                                                      \
	}

CURSOR_READER(cursor_u8, uint8_t)
CURSOR_READER(cursor_u16, uint16_t)
CURSOR_READER(cursor_u32, uint32_t)
CURSOR_READER(cursor_u64, uint64_t)

/* Seven bits to a byte, lowest first: protobuf's varint, and DWARF's unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	if (cursor->left && *cursor->next < 0x80) {
		cursor->left--;
		return *cursor->next++;
	}
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		const uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

/* A cursor over the next `size` bytes, which this one skips. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
	const void *bytes = cursor_take(cursor, size);
	return bytes ? cursor_over(bytes, size) : (struct cursor){.overrun = cursor->overrun};
}

/* A cursor over all from `offset` on. */
static inline struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

static inline bool cursor_starts_with(struct cursor cursor, const char *text)
{
	return cursor.left >= strlen(text) && !memcmp(cursor.next, text, strlen(text));
}

/* A text that ends in NUL within the bounds, or "". */
static inline const char *cursor_text(struct cursor *cursor)
{
	const size_t length = cursor->next ? strnlen((const char *)cursor->next, cursor->left) : 0;
	const char *text = cursor_take(cursor, length + 1);
	return text ? text : "";
}
