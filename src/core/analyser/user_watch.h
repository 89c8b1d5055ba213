/* Finds out which users run a live target's code, so that the profile and a recording know whose
 * rights limit the files that the code names. All zeroes is a watch that has seen nothing. */
#pragma once

#include "core/model/profile.h"

struct user_watch {
	struct map process_of_pid; /* When it was last read, and a hash of its user. */
	ARRAY(uint32_t) groups;    /* These are of the last process that was read. */
	uint32_t uid;
	int32_t pid;
	uint64_t read_ns;
	bool known;
};

void user_watch_deinit(struct user_watch *watch);

/* Takes each record before the profile does. What is new goes to the profile and to `tell`. */
void user_watch_see(struct user_watch *watch, struct profile *profile, const struct record *record,
		    void (*tell)(void *context, const struct record *user), void *context);
