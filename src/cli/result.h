/* Where a command's result goes: standard output, or -o FILE, which is replaced only once the
 * result is whole. */
#pragma once

#include "cli/options.h"
#include "output/report.h"

/* Nothing is opened before the first write, so a command that fails before it leaves no trace. */
struct result {
	struct stream stream; /* Write to this. */
	const char *path;     /* NULL for standard output. */
	int descriptor;
	int failure;    /* The errno of the first call that failed. */
	char *replaced; /* The existing file that the result will replace, or NULL. */
};

/* Finds a path that cannot be written, or is an input, before any work is spent. NULL passes. */
bool result_check_path(const struct options *options, const char *path, struct error *error);

/* The same for a report or an export, which may not replace a recording either. */
bool result_check(const struct options *options, struct error *error);

/* What --limit and --format ask for. */
size_t result_row_limit(const struct options *options);
bool result_format(const struct options *options, enum report_format *format, struct error *error);

void result_start(struct result *result, const char *path);
bool result_finish(struct result *result, struct error *error);

/* Prints a text on standard output, and returns the exit status. */
int result_print(const struct buffer *text);
