/* The key `w`: asks for a file's name, and has the run saved there. */
#pragma once

#include "core/query/time/gaps.h"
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
	char *typed_path;   /* While the user is asked whether to replace it. */
	char *waiting_path; /* Until a job is free. */
	char *running_path;
	bool saved;
	struct sentence note;
	struct error error;
};

/* `recording` is the file that the run is being written to, or NULL. */
void saving_ask(struct saving *saving, const char *recording);
void saving_deinit(struct saving *saving);

/* A job calls these in turn, the second on the profile's thread. Without a save they do nothing. */
void saving_start(struct saving *saving);
void saving_run(struct saving *saving);
void saving_finish(struct saving *saving);

static inline bool saving_is_busy(const struct saving *saving)
{
	return saving->waiting_path || saving->running_path;
}
