/* Frames that are no address, such as a Python function and line. A sample carries them beside its
 * chain, leaf first, as one run of bytes with no pointers in it. So the sample is whole in itself,
 * and whatever copies or keeps samples needs to know nothing more. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/base/map.h"
#include "core/record/frame_kind.h"

/* The file of every frame of folded stacks. */
#define FOLDED_OBJECT_NAME "[folded stacks]"

enum {
	/* A later line reads as 0. */
	NAMED_FRAME_LINE_LIMIT = 1 << 30
};

struct named_frame {
	enum frame_kind kind; /* One that has no address. */
	/* Its caller is the next named frame with this position, or else the address at this index
	 * of the sample's chain, or after it. Positions never fall from the leaf to the root. */
	uint32_t position;
	const char *function;
	const char *file;    /* Its object. */
	uint32_t first_line; /* Tells functions of one name apart. Both lines are 0 if unknown. */
	uint32_t line;
	bool names_thread; /* The source had no thread for this stack, and named one after it. */
	uint64_t key;      /* A hash of all but the position, which named_frames_add works out. */
};

/* Followed by the function and the file, each with its NUL. */
struct named_frame_header {
	uint64_t key;
	uint32_t position;
	uint32_t first_line;
	uint32_t line;
	uint32_t function_bytes;
	uint32_t file_bytes;
	uint16_t kind;
	uint16_t names_thread;
};

/* Appends the caller of the frames that `frames` has so far. */
static inline void named_frames_add(struct buffer *frames, const struct named_frame *frame)
{
	struct named_frame_header header = {
		.first_line = frame->first_line <= NAMED_FRAME_LINE_LIMIT ? frame->first_line : 0,
		.line = frame->line <= NAMED_FRAME_LINE_LIMIT ? frame->line : 0,
		.function_bytes = (uint32_t)strlen(frame->function) + 1,
		.file_bytes = (uint32_t)strlen(frame->file) + 1,
		.position = frame->position,
		.kind = (uint16_t)frame->kind,
		.names_thread = frame->names_thread};
	const size_t text_bytes = (size_t)header.function_bytes + header.file_bytes;
	ARRAY_RESERVE(frames, frames->count + sizeof header + text_bytes);
	uint8_t *texts = frames->items + frames->count + sizeof header;
	memcpy(texts, frame->function, header.function_bytes);
	memcpy(texts + header.function_bytes, frame->file, header.file_bytes);
	header.key =
		hash_number(hash_bytes(texts, text_bytes) ^ map_pair(header.kind, header.line));
	header.key = hash_number(header.key ^ map_pair(header.names_thread, header.first_line));
	memcpy(frames->items + frames->count, &header, sizeof header);
	frames->count += sizeof header + text_bytes;
}

/* Appends the first frame of `from`, at another position. */
static inline void named_frames_add_copy(struct buffer *frames, struct cursor from,
					 uint32_t position)
{
	struct named_frame_header header;
	cursor_read(&from, &header, sizeof header);
	header.position = position;
	const struct cursor texts =
		cursor_part(&from, (uint64_t)header.function_bytes + header.file_bytes);
	buffer_append(frames, &header, sizeof header);
	buffer_append(frames, texts.next, texts.left);
}

/* Takes the next of the frames that named_frames_add made. Its texts point into them. */
static inline bool named_frames_next(struct cursor *frames, struct named_frame *frame)
{
	struct named_frame_header header;
	cursor_read(frames, &header, sizeof header);
	const char *function = cursor_take(frames, header.function_bytes);
	const char *file = cursor_take(frames, header.file_bytes);
	*frame = (struct named_frame){
		header.kind, header.position,     function,  file, header.first_line,
		header.line, header.names_thread, header.key};
	return function && file;
}
