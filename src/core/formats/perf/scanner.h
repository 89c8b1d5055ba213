/* Cuts a recording's data into records, unpacking compressed ones and passing over the payloads
 * that follow some. */
#pragma once

#include <zstd.h>

#include "core/formats/ptop/verifier.h"

struct raw_record {
	struct perf_event_header header;
	const void *bytes;     /* Aligned; with the header. */
	struct cursor payload; /* Of TRACING_DATA. */
	bool is_mapped;        /* The bytes are mapped. Otherwise they last until the next scan. */
};

enum scan_end {
	SCAN_WHOLE,
	SCAN_CUT_SHORT,
	SCAN_DAMAGED
};

struct scanner {
	struct input *input;
	struct verifier verifier;
	uint64_t end_position; /* UNKNOWN to read until the input ends. */
	enum scan_end end;     /* Set with SOURCE_END. */
	bool unpacking;        /* A compressed record is being unpacked. */
	bool in_frame;
	ZSTD_DStream *decompressor;
	struct cursor packed; /* The rest of that record. The input is not peeked meanwhile. */
	struct buffer unpacked;
	uint64_t unpacked_used; /* Past the count while a payload is skipped. */
	struct buffer aligned;
};

void scanner_deinit(struct scanner *scanner);

/* Never SOURCE_FAILED: what cannot be read ends the scan. */
enum source_result scanner_next(struct scanner *scanner, struct raw_record *raw);

static inline struct cursor raw_body(const struct raw_record *raw)
{
	return cursor_from(cursor_over(raw->bytes, raw->header.size), sizeof raw->header);
}
