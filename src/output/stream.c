#include "output/stream.h"

enum {
	PIECE_BYTES = 64 * 1024
};

static void write_out(struct stream *stream)
{
	if (!stream->failed)
		stream->failed =
			!stream->write(stream->context, stream->text.items, stream->text.count);
	stream->written_bytes += stream->text.count;
	stream->text.count = 0;
}

bool stream_flush_if_full(struct stream *stream)
{
	if (stream->write && stream->text.count >= PIECE_BYTES)
		write_out(stream);
	return !stream->failed;
}

bool stream_finish(struct stream *stream)
{
	write_out(stream);
	buffer_deinit(&stream->text);
	return !stream->failed;
}

bool stream_end_line(struct stream *stream)
{
	while (stream->text.count && *ARRAY_LAST(&stream->text) == ' ')
		stream->text.count--;
	buffer_append_text(&stream->text, "\n");
	return stream_flush_if_full(stream);
}
