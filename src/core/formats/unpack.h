/* gzip, xz and zstd behind one streaming call. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"

struct unpacker;

enum {
	UNPACK_MAGIC_BYTES = 6
};

/* NULL unless the bytes start like one of the three formats. */
struct unpacker *unpacker_for(struct cursor start);
struct unpacker *unpacker_for_zstd(void);
void unpacker_free(struct unpacker *unpacker);

/* Takes from `packed` and appends a bounded amount to `out`. It needs more input once it has taken
 * all and appended nothing. False if the data is damaged. */
bool unpacker_step(struct unpacker *unpacker, struct cursor *packed, struct buffer *out);

/* The input so far ends where a compressed stream does. */
bool unpacker_is_whole(const struct unpacker *unpacker);
const char *unpacker_name(const struct unpacker *unpacker);
