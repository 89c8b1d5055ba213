#include "output/export/gzip.h"

enum {
	GZIP_WINDOW = MAX_WBITS + 16,
	STEP_BYTES = 64 * 1024
};

static bool deflate_pending(struct gzip *gzip, int flush)
{
	struct buffer *out = &gzip->packed->text;
	z_stream *deflater = &gzip->deflater;
	do {
		ARRAY_RESERVE(out, out->count + STEP_BYTES);
		deflater->next_out = out->items + out->count;
		deflater->avail_out = STEP_BYTES;
		/* With room to write, it fails only on a stream that was never started. */
		deflate(deflater, flush);
		out->count += STEP_BYTES - deflater->avail_out;
	} while (stream_flush_if_full(gzip->packed) && !deflater->avail_out);
	return !gzip->packed->failed;
}

static bool compress_piece(void *context, const void *bytes, size_t size)
{
	struct gzip *gzip = context;
	for (size_t done = 0; done < size; done += STEP_BYTES) {
		gzip->deflater.next_in = (const uint8_t *)bytes + done;
		gzip->deflater.avail_in = (uInt)MIN(size - done, STEP_BYTES);
		if (!deflate_pending(gzip, Z_NO_FLUSH))
			return false;
	}
	return true;
}

void gzip_start(struct gzip *gzip, struct stream *packed)
{
	*gzip = (struct gzip){.plain = {.write = compress_piece, .context = gzip},
			      .packed = packed};
	if (deflateInit2(&gzip->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
			 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
}

void gzip_finish(struct gzip *gzip)
{
	if (stream_finish(&gzip->plain))
		deflate_pending(gzip, Z_FINISH);
	deflateEnd(&gzip->deflater);
}
