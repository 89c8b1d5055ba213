/* Where a command's result goes: standard output, or -o FILE, which is replaced only once the
 * result is whole. */
#pragma once

#include "cli/options.h"
#include "output/stream.h"

/* Nothing is opened before the first write, so a command that fails before it leaves no trace. */
struct result {
	struct stream stream; /* Write to this. */
	const char *path;     /* NULL for standard output. */
	int descriptor;
	int failure;    /* The errno of the first call that failed. */
	char *replaced; /* The existing file that the result will replace, or NULL. */
};

void result_start(struct result *result, const struct options *options);
bool result_finish(struct result *result, struct error *error);

/* Writes a result that is in memory. */
bool result_write(const struct options *options, const struct buffer *text, struct error *error);
