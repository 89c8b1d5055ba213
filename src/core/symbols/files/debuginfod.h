/* Downloads files by build-id from the servers in DEBUGINFOD_URLS, on a thread of its own. Any
 * thread may call these functions, and all of them accept NULL for "the user did not ask".
 * libdebuginfod brings libcurl and some thirty libraries with it, so it is loaded only on demand.
 */
#pragma once

#include "core/record/record.h"

struct debuginfod;

enum debuginfod_file {
	DEBUGINFOD_DEBUG_INFO,
	DEBUGINFOD_EXECUTABLE,
};

/* When debuginfod_fetch waits for a file. A file that it does not wait for still arrives. */
enum debuginfod_waiting {
	DEBUGINFOD_WAIT_ALWAYS,
	DEBUGINFOD_WAIT_FOR_EXECUTABLES,
	DEBUGINFOD_WAIT_NEVER,
};

/* Never fails: if nothing can be downloaded, debuginfod_advice says why. */
struct debuginfod *debuginfod_new(void);
/* Abandons a download that is under way. */
void debuginfod_free(struct debuginfod *debuginfod);

/* At first it is DEBUGINFOD_WAIT_ALWAYS. */
void debuginfod_set_waiting(struct debuginfod *debuginfod, enum debuginfod_waiting waiting);

/* Callers wait for downloads until the servers have sent nothing for this long. At first there is
 * no limit. With 0 they never wait, and those that are waiting return. */
void debuginfod_set_timeout(struct debuginfod *debuginfod, uint64_t timeout_ns);

/* The path of a local copy, which lasts as long as `debuginfod`; or NULL. `binary` is the build-id
 * of the binary that the file is wanted for. */
const char *debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
			     enum debuginfod_file file, const struct build_id *binary);

/* Whether a download is under way, and its time is not out. */
bool debuginfod_is_worth_waiting(struct debuginfod *debuginfod);

/* Gives each binary whose file has arrived after debuginfod_fetch returned without it. Each caller
 * has its own `position`, which starts at 0. */
bool debuginfod_next_arrival(struct debuginfod *debuginfod, size_t *position,
			     struct build_id *binary);

/* What to tell a user who lacks names, in a sentence. */
const char *debuginfod_advice(struct debuginfod *debuginfod);
