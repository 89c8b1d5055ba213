/* Processes, threads and what they have mapped. Their numbers here are never reused, as pids are.
 */
#pragma once

#include "core/base/intern.h"
#include "core/record/record.h"

/* One MMAP record. Processes that map the same thing at the same place share it. */
struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* In the object, of the byte at `start`. */
	const char *path;
	uint32_t object; /* NO_OBJECT unless it is executable. */
	uint32_t protection;
};

/* The part of a mapping that no later one has replaced. */
struct region {
	uint64_t start;
	uint64_t end;
	uint32_t mapping;
};

struct space {
	ARRAY(struct region) regions; /* In order of address. */
	uint64_t version;
};

struct process {
	int32_t pid;
	const char *name;
	uint32_t live_threads;
	struct space space;
};

struct thread {
	int32_t pid;
	int32_t tid;
	uint32_t process;
	const char *name; /* The latest. */
	bool exited;
};

struct tasks {
	ARRAY(struct process) processes;
	ARRAY(struct thread) threads;
	struct intern_table mappings;
	struct space kernel;
	struct map process_of_pid;
	struct map thread_of_tid;
	ARRAY(uint32_t) exited; /* Processes whose regions are still held. */
	bool keeps_exited;      /* Their regions are never let go. */
	uint64_t last_version;
	struct text_pool *texts;
};

void tasks_deinit(struct tasks *tasks);
size_t tasks_bytes(const struct tasks *tasks);

/* The thread that has these ids now, added if it is new. */
uint32_t tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);

void tasks_fork(struct tasks *tasks, const struct record *record);
void tasks_exit(struct tasks *tasks, const struct record *record);
void tasks_comm(struct tasks *tasks, const struct record *record);

/* The address space that has this pid now; the kernel's for KERNEL_PID. */
struct space *tasks_space(struct tasks *tasks, int32_t pid);
void tasks_map(struct tasks *tasks, struct space *space, const struct mapping *mapping);

/* Whether anonymous memory at `start` is where the heap begins. The kernel reports that first piece
 * before it counts as heap. */
bool tasks_starts_heap(const struct tasks *tasks, const struct space *space, uint64_t start);

/* NULL if nothing is mapped there. */
const struct region *space_find(const struct space *space, uint64_t address);

static inline const struct mapping *tasks_mapping(const struct tasks *tasks, uint32_t mapping)
{
	return (const struct mapping *)tasks->mappings.items + mapping;
}
