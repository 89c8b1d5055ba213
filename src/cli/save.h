/* `w` on the screens: writes the records that the run has kept to a file. */
#pragma once

#include "cli/run.h"
#include "core/backlog/backlog.h"

/* Has the run keep its records from now on. Free the result after the analyser. */
struct backlog *save_keep_records(struct run *run, const struct options *options);

/* `note` says what the file holds and lacks. Any thread may call this. */
bool save_write(struct backlog *backlog, const struct options *options, const char *path,
		struct sentence *note, struct error *error);
