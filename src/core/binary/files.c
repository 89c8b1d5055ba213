#include "core/binary/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/base/units.h"

/* For kernels without openat2. It cannot keep a symlink inside the root, so it follows none. */
static int resolve_without_links(int root, const char *path)
{
	AUTO_FREE char *parts = memory_copy_text(path);
	char *rest = NULL;
	int reached = fcntl(root, F_DUPFD_CLOEXEC, 0);
	for (const char *part = strtok_r(parts, "/", &rest); part && reached >= 0;
	     part = strtok_r(NULL, "/", &rest)) {
		AUTO_CLOSE int folder = reached;
		errno = ENOENT;
		reached = strcmp(part, "..") != 0
				  ? openat(folder, part, O_PATH | O_NOFOLLOW | O_CLOEXEC)
				  : -1;
	}
	return reached;
}

int files_resolve(const char *root, const char *path)
{
	if (!*root)
		return open(path, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return -1;
	const struct open_how how = {.flags = O_PATH | O_CLOEXEC,
				     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	const int resolved = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
	if (resolved < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		return resolve_without_links(folder, path);
	return resolved;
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

int64_t files_now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return files_time_ns(now);
}
