/* What ptop says of a recording that it has written: where it is, and what it lacks. */
#pragma once

#include "core/base/buffer.h"
#include "core/query/queries.h"

/* A descriptor that follows the file just opened at `path`, or -1 for a pipe or a device. Another
 * `ptop record` in the same folder renames it, and so does rotating it. */
int recording_hold(const char *path);

/* "perf.data (1.2 MiB)", by the name that the held file has now. */
void recording_append_place(struct buffer *out, const char *path, int held);

/* "0 lost, 12 dropped by ptop (1.0 % of all are missing), never throttled" */
void recording_append_ledger(struct buffer *out, struct queries *queries);
