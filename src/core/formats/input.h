/* The bytes of a recording, unpacked. A plain file is mapped, so that what is skipped is never
 * read; anything else passes through a window. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/cursor.h"

struct unpacker;

struct input {
	char *name; /* For messages. */
	int descriptor;
	int interrupt_descriptor; /* An error on it ends the input. -1 for none. */
	bool waits;               /* Peeks block, as they do until this is cleared. */
	bool ended;               /* There is no more than a peek shows. */
	char *problem;            /* Why it ended early, as a sentence; or NULL. */
	uint64_t position;        /* Of the next byte. */
	uint8_t *mapped;
	uint64_t file_size; /* As stored, so perhaps compressed. 0 for a pipe. */
	uint64_t released;  /* Mapped pages before this were given back. */
	uint64_t revisited; /* Bytes of those that were used again since. */
	struct buffer window;
	uint64_t window_position;
	struct unpacker *unpacker; /* What writes to `descriptor`, or NULL. */
};

/* "-" is standard input. Waits for the first bytes. Call input_deinit even if it fails. */
bool input_open(struct input *input, const char *path, struct error *error);
void input_deinit(struct input *input);

/* All that is at hand from `position`: less than `size` only if the input has ended or, without
 * `waits`, has no more yet. It lasts until the next peek, or for good if the input is mapped. */
struct cursor input_peek(struct input *input, size_t size);

/* May pass what has been peeked. */
void input_skip(struct input *input, uint64_t size);

/* Flips bits of a byte that was peeked, or of any other in memory. The file does not change. */
bool input_flip(struct input *input, const uint8_t *byte, uint8_t bits);

/* Says that mapped bytes from earlier are in use, so that their pages are given back again. */
void input_revisit(struct input *input, const void *bytes, size_t size);

/* Copies an input that is still at its start to a nameless temporary file, and maps that. It stays
 * as it is where there is no room for `expected_size`. Bytes past `size_limit` are left out. */
bool input_spool(struct input *input, uint64_t expected_size, uint64_t size_limit,
		 struct error *error);

/* From 0 to 1, or NAN. */
double input_progress(const struct input *input);
