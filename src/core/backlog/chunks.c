#include "core/backlog/chunks.h"

enum {
	/* Compressing this much takes about half a millisecond. */
	PLAIN_CHUNK_BYTES = 256 << 10,
};

static void chunk_release(struct chunk *chunk)
{
	if (atomic_fetch_sub(&chunk->references, 1) == 1)
		free(chunk);
}

void chunks_deinit(struct chunks *chunks)
{
	ARRAY_EACH(chunk, &chunks->closed)
		chunk_release(*chunk);
	ARRAY_FREE(&chunks->closed);
	bundle_writer_deinit(&chunks->open);
}

static void hold(struct chunks *chunks, struct chunk *chunk)
{
	atomic_fetch_add(&chunk->references, 1);
	ARRAY_PUSH(&chunks->closed, chunk);
	chunks->closed_bytes += chunk->bytes;
}

static void close_chunk(struct chunks *chunks)
{
	if (!chunks->open.items.count)
		return;
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	bundle_finish(&chunks->open, PTOP_IN_MEMORY, &packed);
	struct chunk *chunk = memory_resize(NULL, sizeof *chunk + packed.count, 1);
	*chunk = (struct chunk){.bytes = packed.count};
	memcpy(chunk->bundle, packed.items, packed.count);
	hold(chunks, chunk);
}

void chunks_append(struct chunks *chunks, const struct record *record)
{
	bundle_add(&chunks->open, PTOP_IN_MEMORY, record);
	/* Each chunk spells out its first stacks, and one of those can be larger than the rest. */
	const size_t bytes = chunks->open.items.count;
	if (bytes >= PLAIN_CHUNK_BYTES &&
	    bytes >= PLAIN_CHUNK_BYTES + recent_chains_bytes(&chunks->open.chains))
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
	ARRAY_DROP_FIRST(&chunks->closed, 1);
	chunks->closed_bytes -= oldest->bytes;
	return oldest;
}

void chunk_unpack(struct chunk *chunk, struct bundle_reader *reader)
{
	reader->encoding = PTOP_IN_MEMORY;
	/* These bytes never left the process, so nothing else can go wrong. */
	if (!bundle_load(reader, cursor_over(chunk->bundle, chunk->bytes)))
		memory_exhausted();
	chunk_release(chunk);
}
