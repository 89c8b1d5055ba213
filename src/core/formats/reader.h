/* Opens a recording in any format that ptop reads. */
#pragma once

#include "core/record/source.h"

/* Opens a perf.data file or stream, or folded stacks, with or without gzip, xz, zstd or bzip2
 * around it.
 * "-" is standard input. What had to be skipped or was missing arrives as NOTICE records. */
struct source *reader_open(const char *path, struct error *error);
