/* Where a recording goes. After every commit a file is a whole perf.data, header and features
 * included, so a recorder that is killed leaves one that any tool opens. */
#pragma once

#include <zstd.h>

#include "core/formats/perf/attrs.h"
#include "core/formats/ptop/checksum.h"

struct destination {
	char *name;
	int descriptor;
	bool streams;
	bool begun;
	bool replaces; /* An earlier file was set aside for it. */
	struct file_header header;
	struct checksum_record checksum; /* Of the current block. */
	uint64_t frame_bytes;            /* What the open zstd frame unpacks to. */
	ZSTD_CCtx *compressor;
	struct buffer bytes;
};

/* Call destination_close even if it fails. */
bool destination_open(struct destination *destination, const char *path, bool needs_reader,
		      struct error *error);

/* Adds whole records, which bring the recording to `samples`. If they do not all fit, a file keeps
 * those that do, and is still whole. */
bool destination_commit(struct destination *destination, const struct attr_table *attrs,
			const struct buffer *records, uint64_t samples, bool last,
			struct error *error);

bool destination_close(struct destination *destination, struct error *error);
