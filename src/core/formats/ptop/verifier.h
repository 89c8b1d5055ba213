/* Verifies a recording's checksums as it is read. A flipped bit is repaired, in memory. A block
 * with worse damage is left out whole, so nothing that failed its check reaches a result. */
#pragma once

#include "core/formats/input.h"
#include "core/formats/ptop/checksum.h"
#include "core/record/source.h"

/* All zeroes, with `input` set, is a fresh state. */
struct verifier {
	struct input *input;
	bool has_checksums;
	uint64_t block_end; /* The position at which the next checksum record is due. */
	uint64_t next_sequence;
	uint64_t gap_bytes; /* Skipped since the last good block. */
	bool resumed;       /* Blocks are missing before this one. */
	bool saw_last;
	bool cut; /* The input ended within a block. */
	/* For the user. */
	uint64_t repairs;
	uint64_t first_repair;
	uint64_t last_repair;
	uint64_t skipped_bytes;
	uint64_t first_skipped;
	uint64_t unchecked_bytes;
	uint64_t known_blocks;
	uint64_t read_blocks;
	uint64_t known_samples;
	uint64_t read_samples;
};

/* Whether the bytes have this sum, if need be after a repair in place. They are the input's, or a
 * copy of those at `position`. */
bool verifier_check(struct verifier *verifier, struct cursor bytes, uint64_t position,
		    uint64_t sum);

/* Whether `bytes`, which lie at `position`, start with a checksum record that is valid or can be
 * repaired. */
bool verifier_read_checksum(struct verifier *verifier, struct cursor bytes, uint64_t position,
			    struct checksum_record *checksum);

void verifier_note_repair(struct verifier *verifier, uint64_t position);

/* Moves the input to the first record of the next valid block that starts before `end_position`. */
enum source_result verifier_advance(struct verifier *verifier, uint64_t end_position);

bool verifier_lost_data(const struct verifier *verifier);

/* Writes into an empty buffer what was repaired and what is missing, if anything. */
void verifier_describe_damage(const struct verifier *verifier, struct buffer *out);
