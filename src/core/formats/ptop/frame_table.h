/* Named frames in a recording. Each is spelt out once in a block and then goes by its number, so
 * damage to one block costs no names in the others. docs/recordings.md gives the layout.
 * All zeroes is an empty writer or reader. */
#pragma once

#include "core/record/named_frames.h"
#include "core/record/record.h"

struct frame_writer {
	struct map numbers; /* By key, counted from 1. */
	size_t table_bytes;
	struct buffer packed;
	bool repeatable; /* `packed` defines no frame, and its numbers still hold. */
};

void frame_writer_deinit(struct frame_writer *writer);

/* Call it at the end of each block. */
void frame_writer_forget(struct frame_writer *writer);

/* Truncates a stack that has more than `chain_limit` words, or more names than a reader takes. */
void frame_writer_fit(struct sample_record *sample, uint32_t chain_limit);

/* Packs a sample's frames, in pieces that each fit an item, and hands them to `write`. `again` says
 * that they are those of the last call. */
void frame_writer_pack(struct frame_writer *writer, const struct sample_record *sample, bool again,
		       void (*write)(void *context, struct cursor piece), void *context);

struct frame_reader {
	struct buffer table;    /* The frames that have numbers. */
	ARRAY(uint32_t) starts; /* Of each in `table`. */
	struct buffer packed;
	struct buffer frames;
};

void frame_reader_deinit(struct frame_reader *reader);

/* Takes a piece of the next sample's frames. */
void frame_reader_add_piece(struct frame_reader *reader, struct cursor piece);

/* Gives the sample its frames, which last until the next call. If they are damaged, it gets none,
 * counts as broken, and this returns false. */
bool frame_reader_unpack(struct frame_reader *reader, struct sample_record *sample);
