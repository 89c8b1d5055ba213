/* The `w` key. */
#pragma once

#include "cli/run.h"
#include "core/query/time/gaps.h"

/* Writes what `run` has read to `path`, and says in `note` what the file holds. Call it on the
 * profile's thread. */
bool save_run(const struct run *run, const struct options *options, const char *path,
	      struct sentence *note, struct error *error);
