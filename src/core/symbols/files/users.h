/* Who ran the code at each path, and so who must be able to read the files that it names.
 * All zeroes is an empty table, of a recording that root owns. */
#pragma once

#include "core/base/intern.h"
#include "core/record/record.h"
#include "core/symbols/files/access.h"

struct known_user {
	struct user_record record; /* Its pointers are the table's. */
	uint32_t previous;         /* Of the same path, counted from 1. */
};

struct users {
	ARRAY(struct known_user) known;
	struct map last_of_path; /* By the path's hash, counted from 1. */
	struct text_pool paths;
	uid_t recorder; /* Who owns the recording, or runs ptop on a live target. */
	bool foreign;   /* The numbers are another machine's. */
	uint32_t presumed_group;
};

void users_deinit(struct users *users);

/* False if that was known. */
bool users_add(struct users *users, const struct user_record *user);

/* In a large table, forgets the older users of all but these paths. What is then asked of such a
 * path is answered as for an unknown user. */
void users_sweep(struct users *users, const struct text_pool *paths);

/* Adds those who are known to have run the code at `path`. False if nobody is. */
bool users_add_known(const struct users *users, const char *path, bool has_mapped,
		     struct readers *readers);

/* The same users as a new set, which holds ANYBODY if none is known. */
struct readers users_or_anybody(const struct users *users, const char *path, bool has_mapped);

/* The readers of what the file mapped as `path` names. `found` describes the file that ptop took
 * for it, which may be a copy. */
struct readers users_for_named(struct users *users, const char *path, const struct stat *found);
