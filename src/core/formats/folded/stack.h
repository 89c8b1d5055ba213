/* Turns a line's names into named frames. Most files are sorted, so a line mostly starts as the
 * last one did, and those frames are kept. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"

struct folded_level {
	uint32_t text_end;    /* Past its semicolon. */
	uint32_t frame_bytes; /* Of its frame and those of its callers. */
};

/* All zeroes is an empty one. */
struct folded_stack {
	struct buffer text;
	ARRAY(struct folded_level) levels; /* One for each name, from the first. */
	/* Frames go leaf first, so these fill the room from its end. */
	uint8_t *room;
	size_t room_bytes;
};

/* Makes it the stack of this text, which gives it at least one level. Returns how many levels it
 * kept. */
size_t folded_stack_set(struct folded_stack *stack, struct cursor text);
void folded_stack_deinit(struct folded_stack *stack);

/* The named frames from the leaf up to this level. They last until the next change. */
struct cursor folded_stack_frames(const struct folded_stack *stack, size_t level);
const char *folded_stack_name(const struct folded_stack *stack, size_t level);
