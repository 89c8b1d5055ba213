/* A stream that compresses what it is given into another. */
#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include "output/stream.h"

/* It must not move between gzip_start and gzip_finish. */
struct gzip {
	struct stream plain; /* Write to this. It fails when `packed` does. */
	struct stream *packed;
	z_stream deflater;
};

void gzip_start(struct gzip *gzip, struct stream *packed);

/* Ends the gzip member and frees all but `packed`, which is left open. */
void gzip_finish(struct gzip *gzip);
