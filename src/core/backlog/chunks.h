/* A sequence of records in compressed chunks. A chunk never changes, so threads can share it. */
#pragma once

#include <stdatomic.h>

#include "core/formats/ptop/bundle.h"

struct chunk {
	atomic_uint references;
	size_t bytes;
	uint8_t bundle[];
};

/* All zeroes is an empty sequence. */
struct chunks {
	ARRAY(struct chunk *) closed; /* Oldest first. */
	size_t closed_bytes;
	struct bundle_writer open; /* The latest records, not compressed yet. */
};

void chunks_deinit(struct chunks *chunks);
void chunks_append(struct chunks *chunks, const struct record *record);

/* Adds all the records of `from` to `to`, without copying them. */
void chunks_share(struct chunks *to, struct chunks *from);

/* Removes the oldest closed chunk. The caller passes it to chunk_unpack. */
struct chunk *chunks_take_oldest(struct chunks *chunks);

/* Releases the chunk. Its records then come from bundle_next. */
void chunk_unpack(struct chunk *chunk, struct bundle_reader *reader);
