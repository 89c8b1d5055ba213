#include "core/formats/ptop/frame_table.h"

#include "core/formats/ptop/ptop_records.h"

/* Both are sizes of frames as a sample carries them. */
#define SAMPLE_LIMIT_BYTES (16 * MIB)
#define TABLE_LIMIT_BYTES (4 * MIB)

enum {
	PIECE_BYTES = 32 << 10,
	/* The first byte of a piece. */
	PIECE_STARTS = 0,
	PIECE_CONTINUES = 1,
	/* The lowest bit of a frame's number, and of its flags. */
	DEFINITION_FOLLOWS = 1,
	FLAG_NAMES_THREAD = 1,
};

void frame_writer_deinit(struct frame_writer *writer)
{
	map_deinit(&writer->numbers);
	buffer_deinit(&writer->packed);
}

void frame_writer_forget(struct frame_writer *writer)
{
	map_deinit(&writer->numbers);
	writer->table_bytes = 0;
	writer->repeatable = false;
}

void frame_writer_fit(struct sample_record *sample, uint32_t chain_limit)
{
	if (sample->chain_length <= chain_limit && sample->named_frames_bytes <= SAMPLE_LIMIT_BYTES)
		return;
	const uint32_t all_bytes = sample->named_frames_bytes;
	struct cursor frames = cursor_over(sample->named_frames, all_bytes);
	sample->end = STACK_TRUNCATED;
	sample->named_frames_bytes = 0;
	for (struct named_frame frame; named_frames_next(&frames, &frame);) {
		if (frame.position > chain_limit || all_bytes - frames.left > SAMPLE_LIMIT_BYTES) {
			chain_limit = MIN(chain_limit, frame.position);
			break;
		}
		sample->named_frames_bytes = (uint32_t)(all_bytes - frames.left);
	}
	sample->chain_length = MIN(sample->chain_length, chain_limit);
}

static void append_definition(struct buffer *out, const struct named_frame *frame)
{
	varint_append(out, frame->kind);
	varint_append(out, frame->names_thread ? FLAG_NAMES_THREAD : 0);
	varint_append(out, frame->first_line);
	varint_append(out, frame->line);
	buffer_append(out, frame->function, strlen(frame->function) + 1);
	buffer_append(out, frame->file, strlen(frame->file) + 1);
}

static void pack(struct frame_writer *writer, struct cursor frames)
{
	if (writer->table_bytes > TABLE_LIMIT_BYTES)
		frame_writer_forget(writer);
	writer->packed.count = 0;
	writer->repeatable = true;
	struct named_frame frame;
	uint32_t position = 0;
	for (size_t left = frames.left; named_frames_next(&frames, &frame); left = frames.left) {
		uint64_t *number = map_at(&writer->numbers, frame.key ?: 1);
		const bool is_new = !*number;
		*number = *number ?: writer->numbers.count;
		varint_append(&writer->packed, MAX(frame.position, position) - position);
		varint_append(&writer->packed,
			      (*number - 1) << 1 | (is_new ? DEFINITION_FOLLOWS : 0));
		position = MAX(frame.position, position);
		if (!is_new)
			continue;
		append_definition(&writer->packed, &frame);
		writer->table_bytes += left - frames.left;
		writer->repeatable = false;
	}
}

void frame_writer_pack(struct frame_writer *writer, const struct sample_record *sample, bool again,
		       void (*write)(void *context, struct cursor piece), void *context)
{
	if (!sample->named_frames_bytes)
		return;
	if (!again || !writer->repeatable)
		pack(writer, cursor_over(sample->named_frames, sample->named_frames_bytes));
	uint8_t piece[1 + PIECE_BYTES];
	for (size_t start = 0; start < writer->packed.count; start += PIECE_BYTES) {
		const size_t size = MIN(writer->packed.count - start, PIECE_BYTES);
		piece[0] = start ? PIECE_CONTINUES : PIECE_STARTS;
		memcpy(piece + 1, writer->packed.items + start, size);
		write(context, cursor_over(piece, 1 + size));
	}
}

void frame_reader_deinit(struct frame_reader *reader)
{
	buffer_deinit(&reader->table);
	ARRAY_FREE(&reader->starts);
	buffer_deinit(&reader->packed);
	buffer_deinit(&reader->frames);
}

void frame_reader_add_piece(struct frame_reader *reader, struct cursor piece)
{
	if (piece.left && cursor_u8(&piece) == PIECE_STARTS)
		reader->packed.count = 0;
	if (reader->packed.count <= SAMPLE_LIMIT_BYTES)
		buffer_append(&reader->packed, piece.next, piece.left);
}

static bool take_definition(struct frame_reader *reader, struct cursor *packed, uint64_t number)
{
	if (!number)
		reader->table.count = reader->starts.count = 0;
	/* A kind that a later ptop added is shown as the most general one. */
	const uint64_t kind = cursor_varint(packed);
	struct named_frame frame = {.kind = kind < FRAME_KIND_COUNT ? (enum frame_kind)kind
								    : FRAME_MARK};
	if (frame.kind == FRAME_MARK || frame_traits(frame.kind)->has_address)
		frame.kind = FRAME_INTERPRETED;
	frame.names_thread = cursor_varint(packed) & FLAG_NAMES_THREAD;
	frame.first_line = (uint32_t)cursor_varint(packed);
	frame.line = (uint32_t)cursor_varint(packed);
	frame.function = cursor_text(packed);
	frame.file = cursor_text(packed);
	if (packed->overrun || number != reader->starts.count ||
	    reader->table.count > TABLE_LIMIT_BYTES + SAMPLE_LIMIT_BYTES)
		return false;
	ARRAY_PUSH(&reader->starts, (uint32_t)reader->table.count);
	named_frames_add(&reader->table, &frame);
	return true;
}

static bool take_frame(struct frame_reader *reader, struct cursor *packed, uint32_t *position)
{
	const uint64_t advance = cursor_varint(packed);
	const uint64_t word = cursor_varint(packed);
	const uint64_t number = word >> 1;
	if ((word & DEFINITION_FOLLOWS && !take_definition(reader, packed, number)) ||
	    packed->overrun || number >= reader->starts.count || advance > UINT32_MAX - *position)
		return false;
	*position += (uint32_t)advance;
	struct cursor table = cursor_over(reader->table.items, reader->table.count);
	cursor_take(&table, reader->starts.items[number]);
	named_frames_add_copy(&reader->frames, table, *position);
	return reader->frames.count <= SAMPLE_LIMIT_BYTES;
}

bool frame_reader_unpack(struct frame_reader *reader, struct sample_record *sample)
{
	sample->named_frames_bytes = 0;
	if (!reader->packed.count)
		return true;
	struct cursor packed = cursor_over(reader->packed.items, reader->packed.count);
	bool valid = true;
	reader->packed.count = reader->frames.count = 0;
	for (uint32_t position = 0; valid && packed.left;)
		valid = take_frame(reader, &packed, &position);
	sample->named_frames = reader->frames.items;
	sample->named_frames_bytes = valid ? (uint32_t)reader->frames.count : 0;
	sample->end = valid ? sample->end : STACK_BROKEN;
	return valid;
}
