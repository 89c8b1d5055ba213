/* Where a report goes. It is written a piece at a time, so it is never in memory as a whole. */
#pragma once

#include "core/base/buffer.h"

/* With no `write`, as in all zeroes, everything stays in `text`. */
struct stream {
	struct buffer text; /* Append to this. */
	bool (*write)(void *context, const void *bytes, size_t size);
	void *context;
	bool failed; /* A write has failed, and what follows is discarded. */
	size_t written_bytes;
};

/* Call it between rows. It writes `text` out if enough has gathered. False once that has failed. */
bool stream_flush_if_full(struct stream *stream);

/* Writes out the rest, even if that is nothing, and frees `text`. False if any write failed. */
bool stream_finish(struct stream *stream);

/* The bytes so far, written out or not. */
static inline size_t stream_position(const struct stream *stream)
{
	return stream->written_bytes + stream->text.count;
}

/* Ends a line of text, without the spaces at its end. Then as stream_flush_if_full. */
bool stream_end_line(struct stream *stream);
