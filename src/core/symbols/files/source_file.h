/* The text of a source file. Its path comes from the target's debug info, so it may name anything,
 * and ptop may have more rights than the target does. */
#pragma once

#include "core/symbols/files/access.h"

struct source_file {
	struct buffer text;
	ARRAY(uint32_t) line_starts;
	int64_t modified_ns;
};

/* The error is what follows the file's name in a sentence: "is not a regular file". */
bool source_file_read(struct source_file *file, const char *root, const char *path,
		      struct readers *readers, struct error *error);
void source_file_deinit(struct source_file *file);

/* Appends a line, counted from 1, with tabs expanded and cut if it is very long. Otherwise the
 * bytes are the file's own. False if there is no such line. */
bool source_file_line(const struct source_file *file, uint32_t line, struct buffer *out);
