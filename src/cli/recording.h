/* What ptop says of a recording that it has written: where it is, and what it lacks. */
#pragma once

#include "cli/run.h"

/* A descriptor that follows the file just opened at `path`, or -1 for a pipe or a device. Another
 * `ptop record` in the same folder renames it, and so does rotating it. */
int recording_hold(const char *path);

/* "0 lost, 12 dropped by ptop (1.0 % of all are missing), never throttled" */
void recording_append_ledger(struct buffer *out, struct queries *queries);

/* Says on standard error what other tools will not see of a finished recording, and if it is large.
 * The last line says where it is, and what it holds and lacks. */
void recording_print(struct run *run, const struct options *options);
