#include "core/symbols/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/units.h"

enum {
	MOST_LINKS = 40, /* As in the kernel. */
	DEEPEST_FOLDER = 256,
};

/* The folders from the root down are held open, so that ".." cannot be led out of it. */
struct path_walk {
	int reached[DEEPEST_FOLDER];
	size_t depth;
	char *path;
	char *rest;
};

static void climb_to(struct path_walk *walk, size_t depth)
{
	while (walk->depth > depth)
		file_close(&walk->reached[--walk->depth]);
}

static void walk_deinit(struct path_walk *walk)
{
	climb_to(walk, 0);
	free(walk->path);
}

/* Puts the text of the link that was just reached in its place, ahead of the rest of the path. */
static bool follow_link(struct path_walk *walk)
{
	char target[PATH_MAX] = "";
	if (readlinkat(walk->reached[walk->depth - 1], "", target, sizeof target - 1) <= 0)
		return false;
	char *path =
		walk->rest ? memory_format("%s/%s", target, walk->rest) : memory_copy_text(target);
	free(walk->path);
	walk->path = walk->rest = path;
	climb_to(walk, *target == '/' ? 1 : walk->depth - 1);
	return true;
}

int files_walk(const char *root, const char *path, files_visitor *visit, void *context)
{
	AUTO_FREE char *here = *root || *path == '/' ? NULL : getcwd(NULL, 0);
	CLEANUP(walk_deinit)
	struct path_walk walk = {.path = memory_format("%s/%s", here ? here : "", path)};
	walk.rest = walk.path;
	walk.reached[walk.depth++] = open(*root ? root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (walk.reached[0] < 0)
		return -1;
	size_t links = 0;
	for (const char *part; (part = strsep(&walk.rest, "/"));) {
		if (!strcmp(part, ".."))
			climb_to(&walk, MAX(walk.depth - 1, 1));
		if (!*part || !strcmp(part, ".") || !strcmp(part, ".."))
			continue;
		struct stat status;
		if (walk.depth == DEEPEST_FOLDER || links > MOST_LINKS) {
			errno = ELOOP;
			return -1;
		}
		const int next =
			openat(walk.reached[walk.depth - 1], part, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		walk.reached[walk.depth++] = next;
		if (next < 0 || fstat(next, &status) != 0)
			return -1;
		if (visit)
			visit(context, next, &status);
		if (S_ISLNK(status.st_mode) && !follow_link(&walk))
			return -1;
		links += S_ISLNK(status.st_mode);
	}
	return walk.reached[--walk.depth];
}

int files_resolve(const char *root, const char *path)
{
	return *root ? files_walk(root, path, NULL, NULL) : open(path, O_PATH | O_CLOEXEC);
}

int files_open_resolved(int resolved, struct stat *status)
{
	if (resolved < 0 || fstat(resolved, status) != 0)
		return -1;
	if (!S_ISREG(status->st_mode)) {
		errno = EINVAL;
		return -1;
	}
	char path[40];
	snprintf(path, sizeof path, "/proc/self/fd/%d", resolved);
	/* Without O_NONBLOCK, a lease on the file would hold the open up. */
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int files_open(const char *root, const char *path, struct stat *status)
{
	AUTO_CLOSE int resolved = files_resolve(root, path);
	return files_open_resolved(resolved, status);
}

bool files_read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		const ssize_t count = pread(descriptor, (uint8_t *)bytes + done, size - done,
					    (off_t)(offset + done));
		if (count > 0)
			done += (size_t)count;
		else if (count == 0 || errno != EINTR)
			return false;
	}
	return true;
}

bool files_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool files_unchanged(const struct stat *before, const struct stat *now)
{
	return files_same_inode(before, now) && before->st_size == now->st_size &&
	       files_time_ns(before->st_mtim) == files_time_ns(now->st_mtim);
}

int64_t files_time_ns(struct timespec time)
{
	/* A file's owner can set any time. */
	const int64_t seconds = MAX(MIN(time.tv_sec, (int64_t)UINT32_MAX), 0);
	return seconds * (int64_t)NS_PER_S + time.tv_nsec;
}
