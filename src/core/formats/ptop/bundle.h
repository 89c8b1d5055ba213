/* A bundle is one perf.data record that holds many of ptop's own records, compressed. It also says
 * where each belongs among the kernel's records that follow it. docs/recordings.md gives the
 * layout. The backlog keeps records of every kind in bundles too, of any size. */
#pragma once

#include <zstd.h>

#include "core/formats/ptop/ptop_records.h"
#include "core/record/recent_chains.h"

enum {
	/* Even noise of this size fits a record once it is packed. */
	BUNDLE_BYTES = 65000
};

/* All zeroes is an empty one. */
struct bundle_writer {
	struct recent_chains chains; /* In memory only. */
	struct buffer steps;
	struct buffer items;
	uint64_t time_ns;
	uint64_t kernel_records; /* Since the last item. */
	ZSTD_CCtx *compressor;
};

void bundle_writer_deinit(struct bundle_writer *bundle);

/* False if the bundle has no room for it. */
bool bundle_add(struct bundle_writer *bundle, enum ptop_encoding encoding,
		const struct record *record);

/* Appends the bundle as a zstd frame, and starts the next. */
void bundle_finish(struct bundle_writer *bundle, enum ptop_encoding encoding, struct buffer *out);

/* All zeroes is an empty one, for a file. */
struct bundle_reader {
	enum ptop_encoding encoding;
	struct cursor steps;
	struct cursor items;
	uint64_t time_ns;
	bool timed;              /* `time_ns` is the next item's. */
	uint64_t kernel_records; /* That come before the next item. */
	struct ptop_reader reader;
	struct recent_chains chains;
	struct buffer unpacked;
	ZSTD_DCtx *decompressor;
};

void bundle_reader_deinit(struct bundle_reader *bundle);

/* Takes the next bundle. False if it is damaged, or the last one was left unfinished. */
bool bundle_load(struct bundle_reader *bundle, struct cursor body);

/* The next item, unless it has to wait. It lasts until the next call. */
bool bundle_next(struct bundle_reader *bundle, struct record *record);

static inline void bundle_pass_kernel_record(struct bundle_reader *bundle)
{
	bundle->kernel_records -= bundle->kernel_records > 0;
}
