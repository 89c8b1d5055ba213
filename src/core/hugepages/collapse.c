#include "core/hugepages/collapse.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/file.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
	/* A page that is locked, dirty or being read is refused for the moment. */
	BUSY_TRIES = 40,
	BUSY_PAUSE_US = 50000,
};

bool collapse_exists(void)
{
	/* The kernel checks the advice before it looks at the empty range. */
	return madvise(NULL, 0, MADV_COLLAPSE) == 0;
}

/* The kernel first asks whether the mapping may have huge pages, and then finds no whole one in a
 * range this short. A second, misaligned mapping must be refused, which proves that it asked. */
static uint32_t probe_at(char *aligned, int file, uint64_t huge_bytes)
{
	const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	for (size_t offset = 0; offset <= page_bytes; offset += page_bytes) {
		if (mmap(aligned, huge_bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file,
			 (off_t)offset) == MAP_FAILED)
			return 0;
		if (madvise(aligned, page_bytes, MADV_COLLAPSE) != 0) {
			if (errno != EINVAL)
				return 0;
			return offset ? BACKING_FILE_COLLAPSES : BACKING_FILE_STAYS_SMALL;
		}
	}
	return 0;
}

uint32_t collapse_probe_file(const char *path, uint64_t huge_bytes)
{
	struct stat status;
	/* A ptop that was itself started without huge pages would be refused for every file. */
	if (!collapse_exists() || prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) > 0 ||
	    stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return 0;
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file < 0)
		return 0;
	char *room = mmap(NULL, 2 * huge_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED)
		return 0;
	const uint32_t answer = probe_at(room + -(uintptr_t)room % huge_bytes, file, huge_bytes);
	munmap(room, 2 * huge_bytes);
	return answer;
}

int collapse_open(int32_t pid, struct error *error)
{
	const int process = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process >= 0)
		return process;
	if (errno == ESRCH)
		error_set(error, "There is no process %d.", pid);
	else if (errno == EINVAL || errno == ENOENT)
		error_set(error, "%d is not a process. For a thread, give its process's id.", pid);
	else
		error_set(error, "Cannot open process %d: %s. Collapsing needs Linux 6.1.", pid,
			  strerror(errno));
	return -1;
}

static bool refuse(int code, struct error *error)
{
	switch (code) {
	case EPERM:
	case EACCES:
		return error_set(error,
				 "Changing another process's pages needs CAP_SYS_NICE and the "
				 "right to trace it. Run ptop with sudo.");
	case ESRCH:
		return error_set(error, "The process has exited.");
	case ENOMEM:
		return error_set(error,
				 "No huge page was free, or the code is no longer mapped. As "
				 "root, try: echo 1 > /proc/sys/vm/compact_memory");
	case EBUSY:
		return error_set(error,
				 "The process's cgroup has no room for a huge page. Raise its "
				 "memory.max.");
	case EAGAIN:
		return error_set(error,
				 "The pages stayed locked or dirty. Run sync and try again.");
	case EINVAL:
		return error_set(error,
				 "The kernel will not collapse this text. The file may be open "
				 "for writing, hold breakpoints, or lie on a file system "
				 "without huge pages (CONFIG_READ_ONLY_THP_FOR_FS).");
	default:
		return error_set(error, "process_madvise failed: %s.", strerror(code));
	}
}

static int advise(int process, uint64_t address, uint64_t bytes)
{
	const struct iovec range = {(void *)(uintptr_t)address, bytes};
	return syscall(SYS_process_madvise, process, &range, 1, MADV_COLLAPSE, 0) < 0 ? errno : 0;
}

bool collapse_permitted(int process, struct error *error)
{
	if (!collapse_exists())
		return error_set(error,
				 "This kernel cannot collapse pages on request. That needs Linux "
				 "6.1 or later, with CONFIG_TRANSPARENT_HUGEPAGE=y.");
	const int code = advise(process, 0, 0);
	return !code || refuse(code, error);
}

bool collapse_page(int process, uint64_t address, uint64_t huge_bytes, struct error *error)
{
	int code = advise(process, address, huge_bytes);
	for (int tried = 1; code == EAGAIN && tried < BUSY_TRIES; tried++) {
		usleep(BUSY_PAUSE_US);
		code = advise(process, address, huge_bytes);
	}
	return !code || refuse(code, error);
}
