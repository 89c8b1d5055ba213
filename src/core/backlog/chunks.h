/* A sequence of records in compressed chunks. A chunk never changes, so threads can share it. */
#pragma once

#include <stdatomic.h>
#include <zstd.h>

#include "core/backlog/packing.h"

struct chunk {
	atomic_uint references;
	size_t plain_bytes;
	size_t bytes;
	uint8_t frame[];
};

/* All zeroes is an empty sequence. */
struct chunks {
	ARRAY(struct chunk *) closed; /* Oldest first. */
	size_t closed_bytes;
	struct buffer open; /* The latest records, not compressed yet. */
	uint64_t time_ns;   /* Of the last of those. */
	ZSTD_CCtx *compressor;
};

void chunks_deinit(struct chunks *chunks);
void chunks_append(struct chunks *chunks, const struct record *record);

/* Adds all the records of `from` to `to`, without copying them. */
void chunks_share(struct chunks *to, struct chunks *from);

/* Removes the oldest closed chunk, which is then the caller's to release. */
struct chunk *chunks_take_oldest(struct chunks *chunks);
void chunk_release(struct chunk *chunk);

/* All zeroes is a fresh one. */
struct chunk_reader {
	struct buffer plain;
	struct cursor rest;
	uint64_t time_ns;
	struct packing_reader unpacker;
	ZSTD_DCtx *decompressor;
};

void chunk_reader_deinit(struct chunk_reader *reader);
void chunk_reader_load(struct chunk_reader *reader, const struct chunk *chunk);

/* False at the end of the chunk. The record lasts until the next call. */
bool chunk_reader_next(struct chunk_reader *reader, struct record *record);
