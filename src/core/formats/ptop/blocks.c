#include "core/formats/ptop/blocks.h"

#include <limits.h>

void blocks_note_repair(struct blocks *blocks, uint64_t position)
{
	/* A seal is read again while its block has yet to come. */
	if (blocks->repairs && position == blocks->last_repair)
		return;
	blocks->first_repair = blocks->repairs++ ? MIN(blocks->first_repair, position) : position;
	blocks->last_repair = position;
}

bool blocks_verify(struct blocks *blocks, struct cursor bytes, uint64_t position, uint64_t sum)
{
	const uint64_t difference = checksum_of(bytes) ^ sum;
	struct flaw flaw;
	if (!difference)
		return true;
	if (!checksum_locate(difference, bytes.left, &flaw))
		return false;
	for (size_t at = flaw.offset; flaw.bits; at++, flaw.bits >>= CHAR_BIT)
		if (!input_flip(blocks->input, bytes.next + at, (uint8_t)flaw.bits))
			return false;
	blocks_note_repair(blocks, position + flaw.offset);
	return true;
}

bool blocks_read_seal(struct blocks *blocks, struct cursor bytes, uint64_t position,
		      struct seal *seal)
{
	cursor_read(&bytes, seal, sizeof *seal);
	return !bytes.overrun &&
	       blocks_verify(blocks, cursor_over(seal, offsetof(struct seal, sum)), position,
			     seal->sum) &&
	       !memcmp(seal->magic, SEAL_MAGIC, sizeof seal->magic);
}

static void skip(struct blocks *blocks, uint64_t size)
{
	if (!blocks->skipped_bytes)
		blocks->first_skipped = blocks->input->position;
	blocks->skipped_bytes += size;
	blocks->gap_bytes += size;
	input_skip(blocks->input, size);
}

/* How far it is to the next place where a seal may start. */
static size_t distance_to_seal(struct cursor ready)
{
	const size_t lead = offsetof(struct seal, magic);
	const uint8_t *magic = memmem(ready.next + lead + 1, ready.left - lead - 1, SEAL_MAGIC,
				      strlen(SEAL_MAGIC));
	return magic ? (size_t)(magic - ready.next) - lead
		     : ready.left - lead - strlen(SEAL_MAGIC) + 1;
}

/* True if the block is to be read. One that the input ends in cannot be checked. */
static bool judge_block(struct blocks *blocks, const struct seal *seal, struct cursor block)
{
	blocks->known_blocks = MAX(blocks->known_blocks, seal->sequence + 1);
	blocks->known_samples = MAX(blocks->known_samples, seal->samples_after);
	blocks->saw_last |= (seal->flags & SEAL_LAST) != 0;
	blocks->resumed = seal->sequence != blocks->next_sequence;
	blocks->cut = block.left < seal->size;
	if (seal->sequence < blocks->next_sequence ||
	    (blocks->resumed && !(seal->flags & SEAL_STANDS_ALONE)))
		return false;
	/* If a later seal lies within it, it was not cut: bytes were taken out. */
	if (blocks->cut && !memmem(block.next, block.left, SEAL_MAGIC, strlen(SEAL_MAGIC)))
		blocks->unchecked_bytes = block.left;
	else if (!blocks_verify(blocks, block, blocks->input->position + sizeof *seal,
				seal->block_sum))
		return false;
	blocks->next_sequence = seal->sequence + 1;
	blocks->read_blocks++;
	blocks->read_samples += seal->samples_after - seal->samples_before;
	blocks->gap_bytes = 0;
	return true;
}

enum source_result blocks_advance(struct blocks *blocks, uint64_t end_position)
{
	struct input *input = blocks->input;
	while (input->position < end_position) {
		struct seal seal;
		struct cursor ready = input_peek(input, sizeof seal);
		const uint64_t room = end_position - input->position;
		if (ready.left < sizeof seal && !input->ended)
			return SOURCE_IDLE;
		if (ready.left < sizeof seal) {
			if (blocks->gap_bytes || blocks->saw_last)
				skip(blocks, ready.left);
			else
				blocks->cut |= ready.left > 0;
			blocks->cut |= end_position != UNKNOWN && ready.left < room;
			break;
		}
		if (!blocks_read_seal(blocks, ready, input->position, &seal) ||
		    seal.size > LIMIT_HEADER_BYTES) {
			skip(blocks, MIN(distance_to_seal(ready), room));
			continue;
		}
		/* The header did not say where the data ends, and that was the table after it. */
		if (!(seal.flags & SEAL_RECORDS) && seal.size == blocks->gap_bytes) {
			blocks->skipped_bytes -= blocks->gap_bytes;
			blocks->gap_bytes = 0;
			break;
		}
		ready = input_peek(input, sizeof seal + seal.size);
		if (ready.left < sizeof seal + seal.size && !input->ended)
			return SOURCE_IDLE;
		cursor_take(&ready, sizeof seal);
		ready.left = MIN(ready.left, seal.size);
		if (seal.flags & SEAL_RECORDS && judge_block(blocks, &seal, ready)) {
			input_skip(input, sizeof seal);
			blocks->block_end = input->position + seal.size;
			return SOURCE_RECORD;
		}
		skip(blocks, sizeof seal + ready.left);
	}
	return SOURCE_END;
}

static bool lost_end(const struct blocks *blocks)
{
	return blocks->gap_bytes && !blocks->saw_last;
}

bool blocks_lost_data(const struct blocks *blocks)
{
	return blocks->read_blocks < blocks->known_blocks || lost_end(blocks);
}

static void describe_loss(const struct blocks *blocks, struct buffer *out)
{
	const bool end_is_lost = lost_end(blocks);
	const uint64_t lost =
		blocks->known_samples - MIN(blocks->read_samples, blocks->known_samples);
	if (blocks->skipped_bytes)
		buffer_format(out,
			      "The recording is damaged: %s failed its checksums and was left out, "
			      "starting at byte %s. ",
			      units_bytes(blocks->skipped_bytes).text,
			      units_count(blocks->first_skipped).text);
	else
		buffer_append_text(out, "The recording is damaged: a part of it has gone. ");
	if (!blocks_lost_data(blocks)) {
		buffer_append_text(out, "It was no part of the data, which is whole. ");
		return;
	}
	if (lost || !end_is_lost)
		buffer_format(out, "%s of %s samples (%s) are missing. ", units_count(lost).text,
			      units_count(blocks->known_samples).text,
			      units_percent(units_share(lost, MAX(blocks->known_samples, 1))).text);
	if (end_is_lost)
		buffer_append_text(out, "Its end is missing, with an unknown number of samples. ");
	buffer_append_text(out,
			   "Names and mappings in that part are lost too, so later samples may "
			   "have no name or a wrong one. ");
}

void blocks_describe_damage(const struct blocks *blocks, struct buffer *out)
{
	const size_t start = out->count;
	if (blocks->skipped_bytes || blocks_lost_data(blocks))
		describe_loss(blocks, out);
	if (blocks->repairs)
		buffer_format(
			out,
			"The original file is damaged in %s small place%s, from byte %s on. "
			"ptop repaired that as it read, with no loss. Other tools cannot: give "
			"them a copy made with `ptop -i FILE -o NEW`. ",
			units_count(blocks->repairs).text, blocks->repairs == 1 ? "" : "s",
			units_count(blocks->first_repair).text);
	if (blocks->unchecked_bytes)
		buffer_format(out, "The last %s before the cut could not be checked for damage. ",
			      units_bytes(blocks->unchecked_bytes).text);
	out->count -= out->count > start;
}
