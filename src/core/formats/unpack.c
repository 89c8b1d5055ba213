#include "core/formats/unpack.h"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "core/base/units.h"

#define STEP_BYTES (128 * KIB)
#define XZ_MEMORY_BYTES (256 * MIB)

/* One call of a library. It counts both sizes down. */
struct inflation {
	const uint8_t *in;
	size_t in_left;
	uint8_t *out;
	size_t out_left;
};

enum step_result {
	STEP_MORE,
	STEP_STREAM_END,
	STEP_DAMAGED
};

struct codec {
	const char *name;
	const char *magic;
	size_t magic_size;
	enum step_result (*step)(struct unpacker *unpacker, struct inflation *step);
};

struct unpacker {
	const struct codec *codec;
	bool in_stream;
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DStream *zstd;
};

static enum step_result step_gzip(struct unpacker *unpacker, struct inflation *step)
{
	z_stream *stream = &unpacker->gzip;
	const int gzip_window = MAX_WBITS + 16;
	if (!unpacker->in_stream &&
	    (stream->state ? inflateReset(stream) : inflateInit2(stream, gzip_window)) != Z_OK)
		return STEP_DAMAGED;
	stream->next_in = step->in;
	stream->avail_in = (uInt)step->in_left;
	stream->next_out = step->out;
	stream->avail_out = (uInt)step->out_left;
	const int result = inflate(stream, Z_NO_FLUSH);
	step->in_left = stream->avail_in;
	step->out_left = stream->avail_out;
	if (result == Z_STREAM_END)
		return STEP_STREAM_END;
	return result == Z_OK || result == Z_BUF_ERROR ? STEP_MORE : STEP_DAMAGED;
}

static enum step_result step_xz(struct unpacker *unpacker, struct inflation *step)
{
	lzma_stream *stream = &unpacker->xz;
	if (!unpacker->in_stream && lzma_stream_decoder(stream, XZ_MEMORY_BYTES, 0) != LZMA_OK)
		return STEP_DAMAGED;
	stream->next_in = step->in;
	stream->avail_in = step->in_left;
	stream->next_out = step->out;
	stream->avail_out = step->out_left;
	const lzma_ret result = lzma_code(stream, LZMA_RUN);
	step->in_left = stream->avail_in;
	step->out_left = stream->avail_out;
	if (result == LZMA_STREAM_END)
		return STEP_STREAM_END;
	return result == LZMA_OK || result == LZMA_BUF_ERROR ? STEP_MORE : STEP_DAMAGED;
}

static enum step_result step_zstd(struct unpacker *unpacker, struct inflation *step)
{
	if (!unpacker->zstd)
		unpacker->zstd = memory_insist(ZSTD_createDStream());
	ZSTD_inBuffer in = {.src = step->in, .size = step->in_left};
	ZSTD_outBuffer out = {.dst = step->out, .size = step->out_left};
	const size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);
	step->in_left -= in.pos;
	step->out_left -= out.pos;
	if (ZSTD_isError(result)) {
		memory_check_errno();
		return STEP_DAMAGED;
	}
	return result ? STEP_MORE : STEP_STREAM_END;
}

static const struct codec CODECS[] = {
	{"zstd", "\x28\xb5\x2f\xfd", 4, step_zstd},
	{"zstd", "\x50\x2a\x4d\x18", 4, step_zstd}, /* pzstd starts with a frame to skip. */
	{"gzip", "\x1f\x8b", 2, step_gzip},
	{"xz", "\xfd\x37\x7a\x58\x5a\x00", 6, step_xz},
};

static struct unpacker *unpacker_new(const struct codec *codec)
{
	struct unpacker *unpacker = NEW(struct unpacker);
	unpacker->codec = codec;
	return unpacker;
}

struct unpacker *unpacker_for(struct cursor start)
{
	for (const struct codec *codec = CODECS; codec < CODECS + COUNT_OF(CODECS); codec++)
		if (start.left >= codec->magic_size &&
		    memcmp(start.next, codec->magic, codec->magic_size) == 0)
			return unpacker_new(codec);
	return NULL;
}

struct unpacker *unpacker_for_zstd(void)
{
	return unpacker_new(&CODECS[0]);
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->gzip.state)
		inflateEnd(&unpacker->gzip);
	lzma_end(&unpacker->xz);
	ZSTD_freeDStream(unpacker->zstd);
	free(unpacker);
}

bool unpacker_step(struct unpacker *unpacker, struct cursor *packed, struct buffer *out)
{
	/* Streams may follow one another, with zeroes between them. */
	while (!unpacker->in_stream && packed->left && !*packed->next)
		cursor_u8(packed);
	if (!unpacker->in_stream && !packed->left)
		return true;
	ARRAY_RESERVE(out, out->count + STEP_BYTES);
	struct inflation step = {packed->next, packed->left, out->items + out->count, STEP_BYTES};
	const enum step_result result = unpacker->codec->step(unpacker, &step);
	cursor_take(packed, packed->left - step.in_left);
	out->count += STEP_BYTES - step.out_left;
	unpacker->in_stream = result != STEP_STREAM_END;
	return result != STEP_DAMAGED;
}

bool unpacker_is_whole(const struct unpacker *unpacker)
{
	return !unpacker->in_stream;
}

const char *unpacker_name(const struct unpacker *unpacker)
{
	return unpacker->codec->name;
}
