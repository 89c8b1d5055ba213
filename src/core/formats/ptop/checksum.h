/* The checksums in ptop's recordings. Each block of bytes has a checksum record beside it, which
 * other readers skip. docs/recordings.md gives the layout. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/formats/perf/format.h"

#define CHECKSUM_MAGIC "ptopseal"

enum {
	CHECKSUM_RECORD_TYPE = FILE_RECORD_EVENT_TYPE,
	CHECKSUM_MARK = 0x7100, /* The header's `misc`. */
};

enum block_flag {
	BLOCK_OF_RECORDS = 1 << 0,   /* Its block is records, and follows it. */
	BLOCK_STANDS_ALONE = 1 << 1, /* They can be unpacked without the block before. */
	BLOCK_IS_LAST = 1 << 2,
};

struct checksum_record {
	struct perf_event_header header;
	char magic[8];
	uint64_t sequence; /* Blocks of records are numbered from 0. */
	uint64_t samples_before;
	uint64_t samples_after;
	uint32_t size;
	uint32_t flags;
	uint64_t block_sum;
	uint64_t sum; /* Of all the above. */
};

/* Completes `checksum` for the block, and writes it to `place`, which need not be aligned. */
void checksum_record_write(struct checksum_record checksum, struct cursor block, uint8_t *place);

/* The same, where `out` has room for the record at `place`, and the block is all after that. */
void checksum_rest(struct checksum_record checksum, struct buffer *out, size_t place);

uint64_t checksum_of(struct cursor bytes);

/* A file's header keeps its own sum in the offset of a section that is always empty. */
uint64_t checksum_of_header(struct file_header header);

/* What has to be flipped, in two bytes from `offset`. None if the sum itself was hit. */
struct flipped_bits {
	size_t offset;
	uint16_t bits;
};

/* Finds the damage if it lies within two neighbouring bytes. `difference` is the XOR of the stated
 * sum and the actual one, of `size` bytes. */
bool checksum_locate(uint64_t difference, size_t size, struct flipped_bits *flipped);
