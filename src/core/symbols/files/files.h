/* Opens files that a target names or owns. Nothing here blocks on a FIFO, touches a device or
 * follows a symlink out of a root. */
#pragma once

#include <sys/stat.h>

#include "core/base/file.h"

/* Opens `path` as if `root` were /, or plainly if `root` is "". Returns an O_PATH descriptor. */
int files_resolve(const char *root, const char *path);

/* The same, a step at a time: it visits each folder, symlink and file below the root. A link of
 * /proc's leads only where its text does. */
typedef void files_visitor(void *context, int resolved, const struct stat *status);
int files_walk(const char *root, const char *path, files_visitor *visit, void *context);

/* Opens for reading what an O_PATH descriptor names. Fails with EINVAL if it is no regular file. */
int files_open_resolved(int resolved, struct stat *status);

/* Both steps in one. */
int files_open(const char *root, const char *path, struct stat *status);

/* True only if it read every byte. */
bool files_read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

bool files_same_inode(const struct stat *a, const struct stat *b);
/* The same inode, and nothing was written between the two looks. */
bool files_unchanged(const struct stat *before, const struct stat *now);

/* A file time in nanoseconds since 1970. */
int64_t files_time_ns(struct timespec time);
