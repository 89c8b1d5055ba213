/* Small files, as in /proc and /sys, and descriptors. A failure leaves its cause in errno. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/units.h"

#define AUTO_CLOSE CLEANUP(file_close)

/* Closes *descriptor unless it is negative, and sets it to -1. Keeps errno. */
void file_close(int *descriptor);

/* Replaces the contents of `out` with the file's. */
PRINTF_LIKE(2) bool file_read(struct buffer *out, const char *path_format, ...);
PRINTF_LIKE(2) bool file_read_number(int64_t *number, const char *path_format, ...);
/* The word in brackets, as in "always [madvise] never", or "". */
struct label file_read_choice(const char *path);

bool file_write_all(int descriptor, const void *bytes, size_t size);

/* An eventfd, by which one thread wakes another; or -1. */
int file_new_signal(struct error *error);

/* Makes an eventfd readable, and empties it. */
void file_signal(int event_descriptor);
void file_clear_signal(int event_descriptor);

/* Such as /dev/stdout, which must never be renamed or replaced, wherever it leads. */
bool file_names_descriptor(const char *path);

/* Raises the limit to the hard one, or beyond it to `wanted` if that is allowed. Returns it. */
size_t file_raise_descriptor_limit(size_t wanted);
