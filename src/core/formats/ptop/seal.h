/* The checksums in a recording of ptop's own. A seal is a record that other readers skip, and
 * vouches for one block of bytes beside it. docs/recordings.md gives the layout. */
#pragma once

#include "core/base/cursor.h"
#include "core/formats/perf/format.h"

#define SEAL_MAGIC "ptopseal"

enum {
	SEAL_RECORD_TYPE = FILE_RECORD_EVENT_TYPE,
	SEAL_MARK = 0x7100, /* The header's `misc`. */
};

enum seal_flag {
	SEAL_RECORDS = 1 << 0,      /* Its block is records, and follows it. */
	SEAL_STANDS_ALONE = 1 << 1, /* They can be unpacked without the block before. */
	SEAL_LAST = 1 << 2,
};

struct seal {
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

/* Completes `seal` for the block, and writes it to `place`, which need not be aligned. */
void seal_write(struct seal seal, struct cursor block, uint8_t *place);

uint64_t checksum_of(struct cursor bytes);

/* A file's header keeps its own sum in the offset of a section that is always empty. */
uint64_t checksum_of_header(struct file_header header);

/* What has to be flipped, in two bytes from `offset`. None if the sum itself was hit. */
struct flaw {
	size_t offset;
	uint16_t bits;
};

/* Finds the damage if it lies within two neighbouring bytes. `difference` is the XOR of the stated
 * sum and the actual one, of `size` bytes. */
bool checksum_locate(uint64_t difference, size_t size, struct flaw *flaw);
