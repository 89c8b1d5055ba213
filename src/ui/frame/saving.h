/* The key `w`: asks for a file's name, and has the run saved there on a thread of its own. */
#pragma once

#include "core/base/thread.h"
#include "ui/frame/message.h"
#include "ui/frame/prompt.h"

/* `note` gets what the file holds and lacks. */
typedef bool run_saver(void *context, const char *path, struct sentence *note, struct error *error);

/* Set the first four members, and leave the rest as zeroes. */
struct saving {
	run_saver *save; /* May be NULL. */
	void *context;
	struct prompt *prompt;
	struct message *message;

	const char *recording;
	char *waiting_path; /* Until it can start. */
	char *running_path;
	pthread_t thread;
	int done_signal;
	struct message report; /* The thread's, until it has been joined. */
};

/* `recording` is the file that the run is being written to, or NULL. */
void saving_ask(struct saving *saving, const char *recording);
void saving_deinit(struct saving *saving);

/* Reports a save that is done, and starts one that waits, unless a file is still being read.
 * Returns whether the message changed. */
bool saving_step(struct saving *saving, bool reads_file);

static inline bool saving_is_busy(const struct saving *saving)
{
	return saving->waiting_path || saving->running_path;
}
