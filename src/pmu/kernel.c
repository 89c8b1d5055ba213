#include "pmu/kernel.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/log.h"

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader,
		      unsigned long flags)
{
	/* The kernel writes to an attr that is too big for it. */
	struct perf_event_attr copy = *attr;
	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, leader,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

static int control_event(int descriptor, unsigned long request, uintptr_t argument)
{
	return ioctl(descriptor, request, argument);
}

static bool has_ended(int descriptor)
{
	struct pollfd watched = {.fd = descriptor};
	return poll(&watched, 1, 0) > 0 && watched.revents & POLLHUP;
}

static void *map_ring(int descriptor, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

#if defined(__x86_64__)
#define OWN_ARCHITECTURE ARCH_X86_64
#else
#define OWN_ARCHITECTURE ARCH_AARCH64
#endif

const struct kernel REAL_KERNEL = {.root = "",
				   .open = open_event,
				   .control = control_event,
				   .read = read,
				   .has_ended = has_ended,
				   .map = map_ring,
				   .unmap = munmap,
				   .close = close,
				   .architecture = OWN_ARCHITECTURE};

int kernel_open(const struct kernel *kernel, const struct perf_event_attr *attr, pid_t tid, int cpu,
		int leader, unsigned long flags)
{
	const int descriptor = kernel->open(attr, tid, cpu, leader, flags);
	const int cause = errno;
	if (log_enabled())
		log_line("perf_event_open type=%u config=%#llx %s=%llu precise_ip=%d "
			 "exclude_kernel=%d sample_type=%#llx pid=%d cpu=%d group=%d: %s",
			 attr->type, attr->config, attr->freq ? "freq" : "period",
			 attr->sample_period, attr->precise_ip, attr->exclude_kernel,
			 attr->sample_type, tid, cpu, leader,
			 descriptor < 0 ? kernel_error_name(cause) : "opened");
	errno = cause;
	return descriptor;
}

bool kernel_accepts(const struct kernel *kernel, const struct perf_event_attr *attr, pid_t tid,
		    int cpu)
{
	struct perf_event_attr stopped = *attr;
	stopped.disabled = 1;
	const int descriptor = kernel_open(kernel, &stopped, tid, cpu, -1, 0);
	if (descriptor >= 0)
		kernel->close(descriptor);
	return descriptor >= 0;
}

int64_t kernel_setting(const struct kernel *kernel, const char *name, int64_t otherwise)
{
	file_read_number(&otherwise, "%s/proc/sys/kernel/%s", kernel->root, name);
	return otherwise;
}

struct perf_event_attr kernel_idle_event(void)
{
	return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.use_clockid = 1,
					.clockid = CLOCK_MONOTONIC};
}

const char *kernel_error_name(int cause)
{
	const char *name = strerrorname_np(cause);
	return name ? name : "an unknown error";
}
