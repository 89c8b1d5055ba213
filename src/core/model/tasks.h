/* Processes, threads and what they have mapped. Unlike a pid, a number here stands for one task
 * until the budget pools it. */
#pragma once

#include "core/base/intern.h"
#include "core/model/numbering.h"
#include "core/record/record.h"

/* Pools have made-up ids from here on, far above any that the kernel gives. */
#define FIRST_POOL_ID (1 << 30)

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
	uint32_t used_at : 31; /* The tasks' last_version when it was mapped or last sampled. */
	uint32_t early : 1;    /* Among the first of its process, which are never forgotten. */
};

struct space {
	ARRAY(struct region) regions; /* In order of address. */
	uint64_t version;
};

struct process {
	int32_t pid;
	const char *name;
	uint32_t live_threads;
	uint32_t newest_thread; /* Or NO_ID. */
	bool exited;
	bool pooled; /* It stands for many that have exited, and holds only pools. */
	struct space space;
};

struct thread {
	int32_t pid;
	int32_t tid;
	uint32_t process;
	uint32_t older_sibling; /* Or NO_ID. */
	const char *name;       /* The latest. */
	uint32_t exit_number;   /* The tasks' exit_count when it exited. */
	bool exited;
	bool pooled; /* It stands for many that have exited. */
};

struct tasks {
	ARRAY(struct process) processes;
	ARRAY(struct thread) threads;
	/* A vacant number has a task that has exited, and whose ids are -1. */
	struct numbering process_numbers;
	struct numbering thread_numbers;
	struct intern_table mappings;
	struct space kernel;
	struct map process_of_pid;
	struct map thread_of_tid;
	ARRAY(uint32_t) exited; /* Processes whose regions are still held. */
	uint32_t exit_count;
	uint64_t last_version;
	struct text_pool *texts;
};

void tasks_deinit(struct tasks *tasks);
size_t tasks_bytes(const struct tasks *tasks);

/* The thread that has these ids now, added if it is new. */
uint32_t tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);

void tasks_fork(struct tasks *tasks, const struct record *record);
void tasks_end_thread(struct tasks *tasks, uint32_t number);
void tasks_comm(struct tasks *tasks, const struct record *record);

/* The name must be in the tasks' pool of texts. */
uint32_t tasks_add_process_pool(struct tasks *tasks, const char *name);
uint32_t tasks_add_thread_pool(struct tasks *tasks, uint32_t process, const char *name);

/* These vacate a number. Call tasks_link_threads after the last. */
void tasks_remove_thread(struct tasks *tasks, uint32_t number);
void tasks_remove_process(struct tasks *tasks, uint32_t number);
void tasks_link_threads(struct tasks *tasks);

/* The pid to show: -1 for a pool. */
static inline int32_t tasks_shown_pid(const struct tasks *tasks, uint32_t process)
{
	return tasks->processes.items[process].pooled ? -1 : tasks->processes.items[process].pid;
}

/* The address space that has this pid now; the kernel's for KERNEL_PID. */
struct space *tasks_space(struct tasks *tasks, int32_t pid);
void tasks_map(struct tasks *tasks, struct space *space, const struct mapping *mapping);

/* Whether anonymous memory at `start` is where the heap begins. The kernel reports that first piece
 * before it counts as heap. */
bool tasks_starts_heap(const struct tasks *tasks, const struct space *space, uint64_t start);

#define REGION_VERSION_MASK 0x7fffffffU

static inline void tasks_note_use(const struct tasks *tasks, struct region *region)
{
	region->used_at = tasks->last_version & REGION_VERSION_MASK;
}

static inline uint32_t tasks_idle_versions(const struct tasks *tasks, const struct region *region)
{
	return (tasks->last_version - region->used_at) & REGION_VERSION_MASK;
}

/* Cuts back or removes the regions that it overlaps. */
void space_put(struct space *space, struct region added);

/* NULL if nothing is mapped there. */
struct region *space_find(const struct space *space, uint64_t address);

static inline const struct mapping *tasks_mapping(const struct tasks *tasks, uint32_t mapping)
{
	return (const struct mapping *)tasks->mappings.items + mapping;
}
