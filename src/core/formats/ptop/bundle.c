/* Times and places are kept apart from the items, which then repeat and compress to little. */
#include "core/formats/ptop/bundle.h"

#define LONGEST_STEP (UINT64_MAX >> (STEP_FLAG_BITS + 1))

enum {
	/* For a step, and the size of them all. */
	SPARE_BYTES = 32,
	STEP_WAITS = 1,
	STEP_IN_MICROSECONDS = 2,
	STEP_FLAG_BITS = 2,
	FASTEST_LEVEL = 1,
};

void bundle_writer_deinit(struct bundle_writer *bundle)
{
	buffer_deinit(&bundle->steps);
	buffer_deinit(&bundle->items);
	recent_chains_deinit(&bundle->chains);
	ZSTD_freeCCtx(bundle->compressor);
}

bool bundle_add(struct bundle_writer *bundle, enum ptop_encoding encoding,
		const struct record *record)
{
	const bool is_round = record->time_ns && record->time_ns % NS_PER_US == 0;
	const uint64_t elapsed = is_round
					 ? record->time_ns / NS_PER_US - bundle->time_ns / NS_PER_US
					 : record->time_ns - bundle->time_ns;
	const bool timed = record->time_ns && elapsed < LONGEST_STEP;
	struct record item = *record;
	item.time_ns = timed ? 0 : record->time_ns;
	if (encoding == PTOP_IN_MEMORY && item.kind == RECORD_SAMPLE)
		recent_chains_shorten(&bundle->chains, &item);
	const size_t start = bundle->items.count;
	if (!ptop_encode(&bundle->items, encoding, &item))
		return true;
	if (encoding == PTOP_IN_FILE &&
	    bundle->steps.count + bundle->items.count + SPARE_BYTES > BUNDLE_BYTES) {
		bundle->items.count = start;
		return false;
	}
	varint_append(&bundle->steps, (timed ? elapsed + 1 : 0) << STEP_FLAG_BITS |
					      (timed && is_round ? STEP_IN_MICROSECONDS : 0) |
					      (bundle->kernel_records ? STEP_WAITS : 0));
	if (bundle->kernel_records)
		varint_append(&bundle->steps, bundle->kernel_records);
	bundle->kernel_records = 0;
	bundle->time_ns = timed ? record->time_ns : bundle->time_ns;
	return true;
}

void bundle_finish(struct bundle_writer *bundle, enum ptop_encoding encoding, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer plain = {0};
	varint_append(&plain, bundle->steps.count);
	buffer_append(&plain, bundle->steps.items, bundle->steps.count);
	buffer_append(&plain, bundle->items.items, bundle->items.count);
	if (!bundle->compressor)
		bundle->compressor = memory_insist(ZSTD_createCCtx());
	if (encoding == PTOP_IN_FILE)
		ZSTD_CCtx_setParameter(bundle->compressor, ZSTD_c_checksumFlag, true);
	else
		ZSTD_CCtx_setParameter(bundle->compressor, ZSTD_c_compressionLevel, FASTEST_LEVEL);
	const size_t room = ZSTD_compressBound(plain.count);
	ARRAY_RESERVE(out, out->count + room);
	const size_t size = ZSTD_compress2(bundle->compressor, out->items + out->count, room,
					   plain.items, plain.count);
	if (ZSTD_isError(size))
		memory_exhausted();
	out->count += size;
	bundle->steps.count = bundle->items.count = 0;
	recent_chains_forget(&bundle->chains);
	bundle->time_ns = 0;
}

void bundle_reader_deinit(struct bundle_reader *bundle)
{
	ptop_reader_deinit(&bundle->reader);
	buffer_deinit(&bundle->unpacked);
	recent_chains_deinit(&bundle->chains);
	ZSTD_freeDCtx(bundle->decompressor);
}

static void take_step(struct bundle_reader *bundle)
{
	const uint64_t step = cursor_varint(&bundle->steps);
	bundle->kernel_records = step & STEP_WAITS ? cursor_varint(&bundle->steps) : 0;
	bundle->timed = step >> STEP_FLAG_BITS;
	const uint64_t elapsed = (step >> STEP_FLAG_BITS) - bundle->timed;
	if (step & STEP_IN_MICROSECONDS)
		bundle->time_ns = (bundle->time_ns / NS_PER_US + elapsed) * NS_PER_US;
	else
		bundle->time_ns += elapsed;
}

static bool unpack(struct bundle_reader *bundle, struct cursor body)
{
	if (!bundle->decompressor)
		bundle->decompressor = memory_insist(ZSTD_createDCtx());
	const size_t packed_size = ZSTD_findFrameCompressedSize(body.next, body.left);
	if (ZSTD_isError(packed_size))
		return false;
	const size_t room = bundle->encoding == PTOP_IN_FILE
				    ? BUNDLE_BYTES
				    : ZSTD_getFrameContentSize(body.next, body.left);
	ARRAY_RESERVE(&bundle->unpacked, room);
	const size_t size = ZSTD_decompressDCtx(bundle->decompressor, bundle->unpacked.items, room,
						body.next, packed_size);
	if (ZSTD_isError(size))
		return false;
	bundle->items = cursor_over(bundle->unpacked.items, size);
	bundle->steps = cursor_part(&bundle->items, cursor_varint(&bundle->items));
	return !bundle->items.overrun;
}

bool bundle_load(struct bundle_reader *bundle, struct cursor body)
{
	const bool finished = !bundle->items.left;
	bundle->steps = bundle->items = (struct cursor){0};
	bundle->time_ns = 0;
	const bool valid = unpack(bundle, body);
	take_step(bundle);
	return valid && finished;
}

bool bundle_next(struct bundle_reader *bundle, struct record *record)
{
	while (bundle->items.left && !bundle->kernel_records) {
		const bool known =
			ptop_decode(&bundle->reader, bundle->encoding, &bundle->items, record);
		if (known && bundle->timed)
			record->time_ns = bundle->time_ns;
		if (known && bundle->encoding == PTOP_IN_MEMORY && record->kind == RECORD_SAMPLE)
			recent_chains_restore(&bundle->chains, record);
		take_step(bundle);
		if (known)
			return true;
	}
	return false;
}
