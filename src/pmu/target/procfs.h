/* What /proc says of processes and threads. */
#pragma once

#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/base/map.h"

typedef ARRAY(pid_t) pid_list;

enum usage_part {
	USAGE_USER_NS,
	USAGE_SYSTEM_NS,
	USAGE_FAULTS,
	USAGE_PART_COUNT,
};

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

struct task_status {
	char name[64];
	char state;
	pid_t parent;
	pid_t group;
	pid_t session;
	uint64_t threads;
	uint64_t blocked_signals; /* Sets of SIGNAL_BIT, without the real-time signals. */
	uint64_t ignored_signals;
	uint64_t caught_signals;
	uint64_t resident_pages;
	uint64_t birth; /* In ticks since boot. It tells a task from a later one with its number. */
	uint64_t used[USAGE_PART_COUNT];   /* By the task itself. */
	uint64_t reaped[USAGE_PART_COUNT]; /* Of the children that it has waited for. */
};

/* Of one thread, or with a `tid` of 0 of the whole process. False if it has gone. */
bool procfs_status(pid_t pid, pid_t tid, struct task_status *status);

/* A first thread that has exited is a zombie while the others run on. */
static inline bool procfs_is_alive(const struct task_status *status)
{
	return status->state != 'Z' || status->threads > 1;
}

/* The scheduler's totals for one thread. */
struct thread_times {
	uint64_t running_ns;
	uint64_t waiting_ns; /* For a CPU. */
	uint64_t switches;   /* How often it got one. */
};

/* False if it has gone, or the kernel lacks CONFIG_SCHED_INFO. */
bool procfs_thread_times(pid_t tid, struct thread_times *times);

/* The process that a thread belongs to, or 0. */
pid_t procfs_process_of(pid_t tid);

/* The signals that a process has been sent and is holding back, as a set of SIGNAL_BIT. */
uint64_t procfs_pending_signals(pid_t pid);

pid_list procfs_processes(void);
void procfs_add_threads(pid_t pid, pid_list *tids);

/* The descendants of the processes in `known` that are not in it themselves, parents first. ptop
 * is left out. `unrelated` collects all other processes, and spares a later call reading them. */
pid_list procfs_descendants(const struct map *known, struct map *unrelated);

bool procfs_descends_from(pid_t pid, const struct map *ancestors);

/* What to add to the kernel's monotonic clock to get ptop's, which a time namespace can shift. */
uint64_t procfs_clock_shift_ns(void);

/* Where the kernel's code starts, or 0 if that is hidden. *symbol becomes the name of that place in
 * a mapping record, if it is found. */
uint64_t procfs_kernel_text(const char **symbol);

/* The value of a field in a file such as /proc/PID/status, or 0. */
uint64_t procfs_number_after(struct buffer *text, const char *key, int base);
uint64_t procfs_ticks_to_ns(uint64_t ticks);
