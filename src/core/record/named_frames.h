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
	uint64_t key;      /* A hash of all but the position, which named_frame_put works out. */
};

/* Followed by the function and the file, each with its NUL, so the next is not aligned. */
struct __attribute__((packed, may_alias)) named_frame_header {
	uint64_t key;
	uint32_t position;
	uint32_t first_line;
	uint32_t line;
	uint32_t function_bytes;
	uint32_t file_bytes;
	uint16_t kind;
	uint16_t names_thread;
};

static inline uint64_t named_frame_mix(uint64_t hash, uint64_t first, uint64_t second)
{
	const unsigned __int128 product = (unsigned __int128)(first ^ 0x9e3779b97f4a7c15ULL) *
					  (second ^ hash ^ 0xd6e8feb86659fd93ULL);
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t named_frame_word(const char *text, size_t size)
{
	uint64_t word = 0;
	memcpy(&word, text, size);
	return word;
}

/* Every name of every stack is hashed, so this takes 16 bytes at a step, and the last of them by
 * reads that overlap in place of a loop. */
static inline uint64_t named_frame_hash(const char *text, size_t size)
{
	uint64_t hash = hash_number(size);
	if (size >= 16) {
		for (size_t at = 0; at + 16 < size; at += 16)
			hash = named_frame_mix(hash, named_frame_word(text + at, 8),
					       named_frame_word(text + at + 8, 8));
		return named_frame_mix(hash, named_frame_word(text + size - 16, 8),
				       named_frame_word(text + size - 8, 8));
	}
	if (size >= 8)
		return named_frame_mix(hash, named_frame_word(text, 8),
				       named_frame_word(text + size - 8, 8));
	if (size >= 4)
		return named_frame_mix(hash, named_frame_word(text, 4),
				       named_frame_word(text + size - 4, 4));
	return named_frame_mix(hash, named_frame_word(text, size), 0);
}

/* In these two, the function's name has this length, and need not end in a NUL. */
static inline size_t named_frame_bytes(const struct named_frame *frame, size_t function_length)
{
	return sizeof(struct named_frame_header) + function_length + 1 + strlen(frame->file) + 1;
}

static inline void named_frame_put(uint8_t *out, const struct named_frame *frame,
				   size_t function_length)
{
	const uint32_t first_line =
		frame->first_line <= NAMED_FRAME_LINE_LIMIT ? frame->first_line : 0;
	const uint32_t line = frame->line <= NAMED_FRAME_LINE_LIMIT ? frame->line : 0;
	const size_t file_bytes = strlen(frame->file) + 1;
	const uint64_t place = named_frame_mix(named_frame_hash(frame->file, file_bytes),
					       map_pair(frame->kind, line),
					       map_pair(frame->names_thread, first_line));
	*(struct named_frame_header *)out = (struct named_frame_header){
		.key = hash_number(place + named_frame_hash(frame->function, function_length)),
		.position = frame->position,
		.first_line = first_line,
		.line = line,
		.function_bytes = (uint32_t)function_length + 1,
		.file_bytes = (uint32_t)file_bytes,
		.kind = (uint16_t)frame->kind,
		.names_thread = frame->names_thread};
	uint8_t *texts = out + sizeof(struct named_frame_header);
	memcpy(texts, frame->function, function_length);
	texts[function_length] = '\0';
	memcpy(texts + function_length + 1, frame->file, file_bytes);
}

/* Appends the caller of the frames that `frames` has so far. */
static inline void named_frames_add(struct buffer *frames, const struct named_frame *frame)
{
	const size_t length = strlen(frame->function);
	const size_t end = frames->count + named_frame_bytes(frame, length);
	ARRAY_RESERVE(frames, end);
	named_frame_put(frames->items + frames->count, frame, length);
	frames->count = end;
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

/* Passes over the next frame, and gives its header or NULL. A known frame needs no more. */
static inline const struct named_frame_header *named_frames_skip(struct cursor *frames)
{
	const struct named_frame_header *header = cursor_take(frames, sizeof *header);
	return header && cursor_take(frames, (uint64_t)header->function_bytes + header->file_bytes)
		       ? header
		       : NULL;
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
