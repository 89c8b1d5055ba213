#include "core/formats/ptop/verifier.h"

#include <limits.h>

void verifier_note_repair(struct verifier *verifier, uint64_t position)
{
	/* A checksum record is read again while its block has yet to come. */
	if (verifier->repairs && position == verifier->last_repair)
		return;
	verifier->first_repair =
		verifier->repairs++ ? MIN(verifier->first_repair, position) : position;
	verifier->last_repair = position;
}

bool verifier_check(struct verifier *verifier, struct cursor bytes, uint64_t position, uint64_t sum)
{
	const uint64_t difference = checksum_of(bytes) ^ sum;
	struct flipped_bits flipped;
	if (!difference)
		return true;
	if (!checksum_locate(difference, bytes.left, &flipped))
		return false;
	for (size_t at = flipped.offset; flipped.bits; at++, flipped.bits >>= CHAR_BIT)
		if (!input_flip(verifier->input, bytes.next + at, (uint8_t)flipped.bits))
			return false;
	verifier_note_repair(verifier, position + flipped.offset);
	return true;
}

bool verifier_read_checksum(struct verifier *verifier, struct cursor bytes, uint64_t position,
			    struct checksum_record *checksum)
{
	cursor_read(&bytes, checksum, sizeof *checksum);
	return !bytes.overrun &&
	       verifier_check(verifier,
			      cursor_over(checksum, offsetof(struct checksum_record, sum)),
			      position, checksum->sum) &&
	       !memcmp(checksum->magic, CHECKSUM_MAGIC, sizeof checksum->magic);
}

static void skip(struct verifier *verifier, uint64_t size)
{
	if (!verifier->skipped_bytes)
		verifier->first_skipped = verifier->input->position;
	verifier->skipped_bytes += size;
	verifier->gap_bytes += size;
	input_skip(verifier->input, size);
}

/* How far it is to the next place where a checksum record may start. */
static size_t distance_to_checksum(struct cursor ready)
{
	const size_t lead = offsetof(struct checksum_record, magic);
	const uint8_t *magic = memmem(ready.next + lead + 1, ready.left - lead - 1, CHECKSUM_MAGIC,
				      strlen(CHECKSUM_MAGIC));
	return magic ? (size_t)(magic - ready.next) - lead
		     : ready.left - lead - strlen(CHECKSUM_MAGIC) + 1;
}

/* True if the block is to be read. One that the input ends in cannot be checked. */
static bool check_block(struct verifier *verifier, const struct checksum_record *checksum,
			struct cursor block)
{
	verifier->known_blocks = MAX(verifier->known_blocks, checksum->sequence + 1);
	verifier->known_samples = MAX(verifier->known_samples, checksum->samples_after);
	verifier->saw_last |= (checksum->flags & BLOCK_IS_LAST) != 0;
	verifier->resumed = checksum->sequence != verifier->next_sequence;
	verifier->cut = block.left < checksum->size;
	if (checksum->sequence < verifier->next_sequence ||
	    (verifier->resumed && !(checksum->flags & BLOCK_STANDS_ALONE)))
		return false;
	/* If a later checksum record lies within it, it was not cut: bytes were taken out. */
	if (verifier->cut &&
	    !memmem(block.next, block.left, CHECKSUM_MAGIC, strlen(CHECKSUM_MAGIC)))
		verifier->unchecked_bytes = block.left;
	else if (!verifier_check(verifier, block, verifier->input->position + sizeof *checksum,
				 checksum->block_sum))
		return false;
	verifier->next_sequence = checksum->sequence + 1;
	verifier->read_blocks++;
	verifier->read_samples += checksum->samples_after - checksum->samples_before;
	verifier->gap_bytes = 0;
	return true;
}

enum source_result verifier_advance(struct verifier *verifier, uint64_t end_position)
{
	struct input *input = verifier->input;
	while (input->position < end_position) {
		struct checksum_record checksum;
		struct cursor ready = input_peek(input, sizeof checksum);
		const uint64_t room = end_position - input->position;
		if (ready.left < sizeof checksum && !input->ended)
			return SOURCE_IDLE;
		if (ready.left < sizeof checksum) {
			if (verifier->gap_bytes || verifier->saw_last)
				skip(verifier, ready.left);
			else
				verifier->cut |= ready.left > 0;
			verifier->cut |= end_position != UNKNOWN && ready.left < room;
			break;
		}
		if (!verifier_read_checksum(verifier, ready, input->position, &checksum) ||
		    checksum.size > LIMIT_HEADER_BYTES) {
			skip(verifier, MIN(distance_to_checksum(ready), room));
			continue;
		}
		/* The header did not say where the data ends, and that was the table after it. */
		if (!(checksum.flags & BLOCK_OF_RECORDS) && checksum.size == verifier->gap_bytes) {
			verifier->skipped_bytes -= verifier->gap_bytes;
			verifier->gap_bytes = 0;
			break;
		}
		ready = input_peek(input, sizeof checksum + checksum.size);
		if (ready.left < sizeof checksum + checksum.size && !input->ended)
			return SOURCE_IDLE;
		cursor_take(&ready, sizeof checksum);
		ready.left = MIN(ready.left, checksum.size);
		if (checksum.flags & BLOCK_OF_RECORDS && check_block(verifier, &checksum, ready)) {
			input_skip(input, sizeof checksum);
			verifier->block_end = input->position + checksum.size;
			return SOURCE_RECORD;
		}
		skip(verifier, sizeof checksum + ready.left);
	}
	return SOURCE_END;
}

static bool lost_end(const struct verifier *verifier)
{
	return verifier->gap_bytes && !verifier->saw_last;
}

bool verifier_lost_data(const struct verifier *verifier)
{
	return verifier->read_blocks < verifier->known_blocks || lost_end(verifier);
}

static void describe_loss(const struct verifier *verifier, struct buffer *out)
{
	const bool end_is_lost = lost_end(verifier);
	const uint64_t lost =
		verifier->known_samples - MIN(verifier->read_samples, verifier->known_samples);
	if (verifier->skipped_bytes)
		buffer_format(out,
			      "The recording is damaged: %s failed its checksums and was left out, "
			      "starting at byte %s. ",
			      units_bytes(verifier->skipped_bytes).text,
			      units_count(verifier->first_skipped).text);
	else
		buffer_append_text(out, "The recording is damaged: a part of it has gone. ");
	if (!verifier_lost_data(verifier)) {
		buffer_append_text(out, "It was no part of the data, which is whole. ");
		return;
	}
	if (lost || !end_is_lost)
		buffer_format(
			out, "%s of %s samples (%s) are missing. ", units_count(lost).text,
			units_count(verifier->known_samples).text,
			units_percent(units_share(lost, MAX(verifier->known_samples, 1))).text);
	if (end_is_lost)
		buffer_append_text(out, "Its end is missing, with an unknown number of samples. ");
	buffer_append_text(out,
			   "Names and mappings in that part are lost too, so later samples may "
			   "have no name or a wrong one. ");
}

void verifier_describe_damage(const struct verifier *verifier, struct buffer *out)
{
	if (verifier->skipped_bytes || verifier_lost_data(verifier))
		describe_loss(verifier, out);
	if (verifier->repairs)
		buffer_format(
			out,
			"The original file is damaged in %s small place%s, from byte %s on. "
			"ptop repaired that as it read, with no loss. Other tools cannot: give "
			"them a copy made with `ptop -i FILE -o NEW`. ",
			units_count(verifier->repairs).text, verifier->repairs == 1 ? "" : "s",
			units_count(verifier->first_repair).text);
	if (verifier->unchecked_bytes)
		buffer_format(out, "The last %s before the cut could not be checked for damage. ",
			      units_bytes(verifier->unchecked_bytes).text);
	out->count -= out->count > 0; /* The last space. */
}
