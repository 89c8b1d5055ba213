#include "core/backlog/chunks.h"

enum {
	/* Compressing this much takes about half a millisecond. */
	PLAIN_CHUNK_BYTES = 256 << 10,
	FASTEST_LEVEL = 1,
};

void chunk_release(struct chunk *chunk)
{
	if (atomic_fetch_sub(&chunk->references, 1) == 1)
		free(chunk);
}

void chunks_deinit(struct chunks *chunks)
{
	ARRAY_EACH(chunk, &chunks->closed)
		chunk_release(*chunk);
	ARRAY_FREE(&chunks->closed);
	buffer_deinit(&chunks->open);
	ZSTD_freeCCtx(chunks->compressor);
}

static void hold(struct chunks *chunks, struct chunk *chunk)
{
	atomic_fetch_add(&chunk->references, 1);
	ARRAY_PUSH(&chunks->closed, chunk);
	chunks->closed_bytes += chunk->bytes;
}

static void close_chunk(struct chunks *chunks)
{
	struct buffer *open = &chunks->open;
	if (!open->count)
		return;
	if (!chunks->compressor)
		chunks->compressor = memory_insist(ZSTD_createCCtx());
	const size_t room = ZSTD_compressBound(open->count);
	AUTO_FREE void *frame = memory_resize(NULL, room, 1);
	const size_t bytes = ZSTD_compressCCtx(chunks->compressor, frame, room, open->items,
					       open->count, FASTEST_LEVEL);
	if (ZSTD_isError(bytes))
		memory_exhausted();
	struct chunk *chunk = memory_resize(NULL, sizeof *chunk + bytes, 1);
	*chunk = (struct chunk){.plain_bytes = open->count, .bytes = bytes};
	memcpy(chunk->frame, frame, bytes);
	hold(chunks, chunk);
	open->count = chunks->time_ns = 0;
}

void chunks_append(struct chunks *chunks, const struct record *record)
{
	/* The step from the last time is short, where the time itself would not compress. */
	struct record stepped = *record;
	stepped.time_ns -= chunks->time_ns;
	if (packing_append(&chunks->open, &stepped))
		chunks->time_ns = record->time_ns;
	if (chunks->open.count >= PLAIN_CHUNK_BYTES)
		close_chunk(chunks);
}

void chunks_share(struct chunks *to, struct chunks *from)
{
	close_chunk(to);
	close_chunk(from);
	ARRAY_EACH(chunk, &from->closed)
		hold(to, *chunk);
}

struct chunk *chunks_take_oldest(struct chunks *chunks)
{
	struct chunk *oldest = chunks->closed.items[0];
	chunks->closed.count--;
	memmove(chunks->closed.items, chunks->closed.items + 1, ARRAY_BYTES(&chunks->closed));
	chunks->closed_bytes -= oldest->bytes;
	return oldest;
}

void chunk_reader_deinit(struct chunk_reader *reader)
{
	buffer_deinit(&reader->plain);
	packing_reader_deinit(&reader->unpacker);
	ZSTD_freeDCtx(reader->decompressor);
}

void chunk_reader_load(struct chunk_reader *reader, const struct chunk *chunk)
{
	if (!reader->decompressor)
		reader->decompressor = memory_insist(ZSTD_createDCtx());
	ARRAY_RESERVE(&reader->plain, chunk->plain_bytes);
	if (ZSTD_isError(ZSTD_decompressDCtx(reader->decompressor, reader->plain.items,
					     chunk->plain_bytes, chunk->frame, chunk->bytes)))
		memory_exhausted();
	reader->rest = cursor_over(reader->plain.items, chunk->plain_bytes);
	reader->time_ns = 0;
}

bool chunk_reader_next(struct chunk_reader *reader, struct record *record)
{
	if (!reader->rest.left)
		return false;
	*record = packing_take(&reader->unpacker, &reader->rest);
	record->time_ns = reader->time_ns += record->time_ns;
	return true;
}
