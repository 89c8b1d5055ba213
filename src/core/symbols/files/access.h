/* The one rule for every file that a target names: binaries, debug files, sources and JIT maps.
 * ptop may have more rights than the target, whose files can name any path. So such a file is read
 * only if each user who could have chosen that path could read it, through every folder and symlink
 * on the way. users.h says who those are. */
#pragma once

#include "core/base/text.h"
#include "core/symbols/files/files.h"

/* A user who owns nothing. */
#define ANYBODY ((uid_t)-1)

struct reader {
	uid_t uid;
	uint32_t group_count;
	const uint32_t *groups;
	/* The path is the one that this user's process had mapped, so it has seen the contents even
	 * if it has since dropped the right. That holds only for a path with no symlink in it. */
	bool has_mapped;
};

struct readers {
	ARRAY(struct reader) all;
	/* About the last path that was followed. */
	bool followed_link;
	bool refused;
	struct reader refused_for;
	struct stat refused_at; /* The file or folder that is closed. */
};

void readers_deinit(struct readers *readers);

/* Leaves out root, ptop's own user and a user who is there already. */
void readers_add(struct readers *readers, struct reader reader);

/* As files_open. If a reader is kept out it fails with EACCES and sets `refused`. `root` itself is
 * ptop's choice and is not checked. Files of /proc and its like count as not regular. */
int access_open(const char *root, const char *path, struct readers *readers, struct stat *status);

/* For a file that has been reached already, by an O_PATH descriptor. */
bool access_permits(struct readers *readers, int resolved, const struct stat *status);

/* Why the last path was refused, to follow its name in a sentence. */
struct sentence access_refusal(const struct readers *readers);
