#pragma once

#include "core/record/source.h"

/* Opens a perf.data file or stream, or folded stacks, with or without gzip, xz or zstd around it.
 * "-" is standard input. What had to be skipped or was missing arrives as NOTICE records. */
struct source *reader_open(const char *path, struct error *error);
