#include "core/formats/perf/scanner.h"

#include "core/formats/perf/format.h"
#include "core/record/wire.h"

#define PREFETCH_RECORDS UINT64_C(6)

/* What perf prints as it ends, which `2>&1` puts into the stream. */
static const char CONSOLE_TEXT[] = "[ perf r";
enum {
	CONSOLE_LINE_BYTES = 256,
	UNPACK_STEP_BYTES = 128 << 10,
};

void scanner_deinit(struct scanner *scanner)
{
	ZSTD_freeDStream(scanner->decompressor);
	buffer_deinit(&scanner->unpacked);
	buffer_deinit(&scanner->aligned);
}

static bool is_simpleperf(uint32_t type)
{
	return type >= SIMPLEPERF_RECORD_FIRST && type < SIMPLEPERF_RECORD_LIMIT;
}

static bool is_record(const struct perf_event_header *header)
{
	if (is_simpleperf(header->type))
		return header->misc || header->size >= sizeof *header;
	return header->type && header->type < FILE_RECORD_LIMIT && header->size >= sizeof *header;
}

/* The bytes that belong to a record beyond its header's size. */
static uint64_t payload_size(const struct raw_record *raw)
{
	struct cursor body = raw_body(raw);
	if (raw->header.type == FILE_RECORD_AUXTRACE) {
		const uint64_t size = cursor_u64(&body);
		return MIN(size, INT64_MAX);
	}
	if (raw->header.type == FILE_RECORD_TRACING_DATA)
		return wire_align(cursor_u32(&body));
	/* simpleperf keeps the upper half of a size in `misc`. */
	return is_simpleperf(raw->header.type) ? (uint64_t)raw->header.misc << 16 : 0;
}

static enum source_result end_scan(struct scanner *scanner, enum scan_end end)
{
	scanner->end = end;
	return SOURCE_END;
}

/* False if the data is damaged. */
static bool unpack_some(struct scanner *scanner)
{
	struct buffer *unpacked = &scanner->unpacked;
	struct cursor *packed = &scanner->packed;
	/* A record is padded with zeroes, which matters only where a frame has ended. */
	while (!scanner->in_frame && packed->left && !*packed->next)
		cursor_u8(packed);
	if (!scanner->in_frame && !packed->left)
		return true;
	ARRAY_RESERVE(unpacked, unpacked->count + UNPACK_STEP_BYTES);
	ZSTD_inBuffer in = {packed->next, packed->left, 0};
	ZSTD_outBuffer out = {unpacked->items + unpacked->count, UNPACK_STEP_BYTES, 0};
	const size_t result = ZSTD_decompressStream(scanner->decompressor, &out, &in);
	cursor_take(packed, in.pos);
	scanner->in_frame = result != 0;
	unpacked->count += out.pos;
	return !ZSTD_isError(result) || memory_check_errno();
}

/* SOURCE_IDLE means that the next compressed record is needed. */
static enum source_result scan_unpacked(struct scanner *scanner, struct raw_record *raw)
{
	struct buffer *unpacked = &scanner->unpacked;
	for (;;) {
		const size_t used = MIN(scanner->unpacked_used, unpacked->count);
		const struct cursor ready =
			cursor_from(cursor_over(unpacked->items, unpacked->count), used);
		*raw = (struct raw_record){.bytes = ready.next};
		if (ready.left >= sizeof raw->header) {
			memcpy(&raw->header, ready.next, sizeof raw->header);
			if (!is_record(&raw->header))
				return end_scan(scanner, SCAN_DAMAGED);
			if (ready.left >= raw->header.size) {
				scanner->unpacked_used += raw->header.size + payload_size(raw);
				return SOURCE_RECORD;
			}
		}
		ARRAY_DROP_FIRST(unpacked, used);
		scanner->unpacked_used -= used;
		if (!unpack_some(scanner))
			return end_scan(scanner, SCAN_DAMAGED);
		if (unpacked->count == ready.left && !scanner->packed.left)
			return SOURCE_IDLE;
	}
}

static enum source_result run_out(struct scanner *scanner, size_t left)
{
	const struct input *input = scanner->input;
	if (!input->ended)
		return SOURCE_IDLE;
	const uint64_t size =
		input->mapped ? input->file_size : input->window_position + input->window.count;
	const bool whole = !left && scanner->end_position == UNKNOWN && input->position <= size &&
			   !scanner->unpacked.count;
	return end_scan(scanner, whole ? SCAN_WHOLE : SCAN_CUT_SHORT);
}

/* False if the rest of the line has yet to come. */
static bool skip_console_line(struct input *input)
{
	const struct cursor ready = input_peek(input, CONSOLE_LINE_BYTES);
	const size_t size = MIN(ready.left, CONSOLE_LINE_BYTES);
	const uint8_t *end = memchr(ready.next, '\n', size);
	if (!end && size < CONSOLE_LINE_BYTES && !input->ended)
		return false;
	input_skip(input, end ? (size_t)(end + 1 - ready.next) : size);
	return true;
}

/* False if it has yet to come. One that is too large, or cut short, stays empty. */
static bool take_payload(struct input *input, struct raw_record *raw)
{
	const uint64_t size = payload_size(raw);
	if (size > LIMIT_HEADER_BYTES)
		return true;
	struct cursor ready = input_peek(input, raw->header.size + size);
	raw->bytes = cursor_take(&ready, raw->header.size);
	raw->payload = cursor_part(&ready, size);
	return !ready.overrun || input->ended;
}

static enum source_result enter_block(struct scanner *scanner)
{
	struct verifier *verifier = &scanner->verifier;
	const enum source_result result = verifier_advance(verifier, scanner->end_position);
	if (result == SOURCE_END)
		return end_scan(scanner, verifier->cut ? SCAN_CUT_SHORT : SCAN_WHOLE);
	if (result == SOURCE_RECORD && verifier->resumed) {
		ZSTD_freeDStream(scanner->decompressor);
		scanner->decompressor = NULL;
		scanner->in_frame = false;
		scanner->unpacked.count = scanner->unpacked_used = 0;
	}
	return result;
}

static enum source_result scan_input(struct scanner *scanner, struct raw_record *raw)
{
	struct input *input = scanner->input;
	struct cursor ready;
	for (;;) {
		if (scanner->verifier.has_checksums &&
		    input->position >= scanner->verifier.block_end) {
			const enum source_result result = enter_block(scanner);
			if (result != SOURCE_RECORD)
				return result;
			continue;
		}
		if (input->position >= scanner->end_position)
			return end_scan(scanner,
					scanner->unpacked.count ? SCAN_CUT_SHORT : SCAN_WHOLE);
		ready = input_peek(input, sizeof raw->header);
		if (ready.left < sizeof raw->header)
			return run_out(scanner, ready.left);
		memcpy(&raw->header, ready.next, sizeof raw->header);
		if (!scanner->verifier.has_checksums && raw->header.type == CHECKSUM_RECORD_TYPE &&
		    raw->header.misc == CHECKSUM_MARK)
			scanner->verifier.has_checksums = true;
		else if (!cursor_starts_with(ready, CONSOLE_TEXT))
			break;
		else if (!skip_console_line(input))
			return SOURCE_IDLE;
	}
	if (!is_record(&raw->header))
		return end_scan(scanner, SCAN_DAMAGED);
	ready = input_peek(input, raw->header.size);
	if (ready.left < raw->header.size)
		return run_out(scanner, ready.left);
	raw->bytes = ready.next;
	raw->payload = (struct cursor){0};
	if (raw->header.type == FILE_RECORD_TRACING_DATA && !take_payload(input, raw))
		return SOURCE_IDLE;
	raw->is_mapped = input->mapped;
	/* Samples with stack copies are far apart and of one size, so later headers can be
	 * prefetched. */
	__builtin_prefetch(
		(const void *)((uintptr_t)ready.next + PREFETCH_RECORDS * raw->header.size));
	input_skip(input, raw->header.size + payload_size(raw));
	return SOURCE_RECORD;
}

/* One zstd stream runs through all compressed records, and a record may span two of them. */
static void start_unpacking(struct scanner *scanner, const struct raw_record *raw)
{
	struct cursor body = raw_body(raw);
	const bool has_size = raw->header.type == FILE_RECORD_COMPRESSED2;
	scanner->packed = has_size ? cursor_part(&body, cursor_u64(&body)) : body;
	if (!scanner->decompressor)
		scanner->decompressor = memory_insist(ZSTD_createDStream());
	scanner->unpacking = true;
}

enum source_result scanner_next(struct scanner *scanner, struct raw_record *raw)
{
	for (;;) {
		enum source_result result =
			scanner->unpacking ? scan_unpacked(scanner, raw) : SOURCE_IDLE;
		if (result == SOURCE_IDLE) {
			scanner->unpacking = false;
			result = scan_input(scanner, raw);
		}
		if (result != SOURCE_RECORD)
			return result;
		if (raw->header.type != FILE_RECORD_COMPRESSED &&
		    raw->header.type != FILE_RECORD_COMPRESSED2)
			break;
		if (scanner->unpacking)
			return end_scan(scanner, SCAN_DAMAGED);
		start_unpacking(scanner, raw);
	}
	if ((uintptr_t)raw->bytes % WIRE_WORD) {
		scanner->aligned.count = 0;
		buffer_append(&scanner->aligned, raw->bytes, raw->header.size);
		raw->bytes = scanner->aligned.items;
		raw->is_mapped = false;
	}
	return SOURCE_RECORD;
}
