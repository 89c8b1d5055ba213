/* Reads an input that is inside gzip, xz, zstd or bzip2. libarchive can only wait for its bytes, so
 * a thread unpacks into a pipe, which can then be read without waiting like any other. */
#pragma once

#include "core/formats/input.h"

/* If the input is compressed, starts the thread, and turns `input` into what comes out of it. */
bool unpacker_start(struct input *input, struct error *error);

/* Call it once the pipe has been closed at this end. */
void unpacker_free(struct unpacker *self);

/* Once the pipe has ended: why that was early, as a sentence for the caller to free; or NULL. */
char *unpacker_take_problem(struct unpacker *self);

/* How much of the compressed input it has read. */
uint64_t unpacker_read_bytes(const struct unpacker *self);
