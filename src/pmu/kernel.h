/* The few calls through which the engine reaches perf events. Tests put a script in their place,
 * for the hardware and the kernels that the machine is not. Failures leave their cause in errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/record/record.h"

struct kernel {
	const char *root; /* Goes before every path in /sys and /proc/sys. */
	int (*open)(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader,
		    unsigned long flags);
	int (*control)(int descriptor, unsigned long request, uintptr_t argument);
	ssize_t (*read)(int descriptor, void *values, size_t size);
	/* Whether the event's task and all that inherited from it have gone. */
	bool (*has_ended)(int descriptor);
	void *(*map)(int descriptor, size_t size); /* NULL on failure. */
	int (*unmap)(void *memory, size_t size);
	int (*close)(int descriptor);
	enum architecture architecture;
};

extern const struct kernel REAL_KERNEL;

/* kernel->open, logged under -v. */
int kernel_open(const struct kernel *kernel, const struct perf_event_attr *attr, pid_t tid, int cpu,
		int leader, unsigned long flags);

/* Whether the event opens; it is closed again. A `tid` of 0 is the calling thread. */
bool kernel_accepts(const struct kernel *kernel, const struct perf_event_attr *attr, pid_t tid,
		    int cpu);

/* A value from /proc/sys/kernel. */
int64_t kernel_setting(const struct kernel *kernel, const char *name, int64_t otherwise);

/* A dummy event, which counts nothing and which any user may open, on the clock of live records. */
struct perf_event_attr kernel_idle_event(void);

/* ENOENT and the like. */
const char *kernel_error_name(int cause);
