/* Fetches files by build-id from the servers in DEBUGINFOD_URLS. libdebuginfod brings libcurl and
 * some thirty libraries with it, so it is loaded only when the user asks. */
#pragma once

#include "core/record/record.h"

struct debuginfod;

enum debuginfod_file {
	DEBUGINFOD_DEBUG_INFO,
	DEBUGINFOD_EXECUTABLE,
};

struct debuginfod *debuginfod_new(void);
void debuginfod_free(struct debuginfod *debuginfod);

/* The path of a local copy, which the caller frees, or NULL. `debuginfod` may be NULL. */
char *debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
		       enum debuginfod_file file);

/* What to tell a user who lacks names, in a sentence. `debuginfod` may be NULL. */
const char *debuginfod_advice(const struct debuginfod *debuginfod);
