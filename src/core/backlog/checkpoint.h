/* The state at the point where the backlog begins: the events, the live threads and their mappings,
 * the names of functions. It keeps the dropped records that set that state, each for as long as
 * state_rules.h says. */
#pragma once

#include "core/backlog/chunks.h"
#include "core/backlog/state_rules.h"
#include "core/model/tasks.h"

#define NO_FILE UINT64_C(0)

struct kept_record {
	uint8_t *bytes;  /* Packed. */
	uint64_t key;    /* A later record with this key replaces it. */
	uint64_t owner;  /* The serial of its thread or process. */
	uint64_t file;   /* The code that it maps or names. NO_FILE if no other process has that. */
	uint64_t number; /* Among the mappings of code, or among the names of its process. */
	uint64_t address; /* Of a mapping: where its file would begin. */
	uint32_t size;
	uint32_t mapping; /* The record that maps what it describes, or NO_ID. */
	int32_t owner_id; /* A tid or a pid. */
	uint8_t kind;     /* An enum record_kind. */
	uint8_t scope;    /* An enum state_scope. */
	bool is_code;     /* Of a mapping. */
	bool is_mapped;   /* These two are a sweep's marks. */
	bool is_needed;
};

/* A thread. The first thread of a process stands for the process too, and stays while any other
 * does. The kernel uses ids again, so each task has a serial, and gets a new one at exec. */
struct kept_task {
	int32_t pid;
	int32_t tid;
	uint64_t serial;
	uint64_t heard; /* The checkpoint's serial at its latest record. */
	uint64_t exited_ns;
	bool exited;
	bool is_needed; /* A sweep's mark. */
	/* Of a process. */
	uint64_t name_count;
	struct space space; /* A region's `mapping` is the number of a kept record. */
};

/* Set `limit_bytes`, and leave the rest zero. Past that limit, the older half of whichever kind of
 * record takes the most is dropped. */
struct checkpoint {
	ARRAY(struct kept_record) records;
	struct map latest; /* From a key to its record, counted from 1. */
	ARRAY(struct kept_task) tasks;
	struct map task_of_tid; /* Counted from 1. */
	struct map waiting_events;
	uint64_t serial;
	uint64_t now_ns;
	uint64_t code_mappings;
	size_t bytes;
	size_t swept_bytes;
	size_t limit_bytes;
	bool overflowed; /* The limit has cost it records that may be needed. */
	struct buffer scratch;
	struct ptop_reader unpacker;
};

enum {
	/* A slot of a map that is half full, and the allocator's share. */
	KEPT_OVERHEAD_BYTES = 2 * sizeof(struct map_slot) + MEMORY_BLOCK_BYTES,
	KEPT_TASK_BYTES = sizeof(struct kept_task) + 2 * KEPT_OVERHEAD_BYTES,
};

void checkpoint_deinit(struct checkpoint *self);

/* Takes every record that leaves, in order. */
void checkpoint_add(struct checkpoint *self, const struct record *record);

/* Appends the records that bring a reader to this state. All have the time 0, as at an attach, but
 * for the latest running totals. */
void checkpoint_restore(struct checkpoint *self, struct chunks *out);

/* Drops what is obsolete, and more if that is not enough for the limit. */
void checkpoint_sweep(struct checkpoint *self);

/* NULL if there is none. The pointer lasts until the next task is added. */
static inline struct kept_task *checkpoint_task(const struct checkpoint *self, int32_t tid)
{
	const uint64_t known = map_get(&self->task_of_tid, (uint32_t)tid);
	return known ? &self->tasks.items[known - 1] : NULL;
}

/* NULL if the thread's process has called exec, or another has its pid by now. */
static inline struct kept_task *checkpoint_process_of(const struct checkpoint *self,
						      const struct kept_task *thread)
{
	struct kept_task *first = checkpoint_task(self, thread->pid);
	return first && first->serial <= thread->serial ? first : NULL;
}

static inline size_t kept_record_bytes(const struct kept_record *kept)
{
	return sizeof *kept + kept->size + KEPT_OVERHEAD_BYTES;
}

/* The record lasts until the next call. */
static inline struct record checkpoint_unpack(struct checkpoint *self,
					      const struct kept_record *kept)
{
	struct cursor bytes = cursor_over(kept->bytes, kept->size);
	struct record record;
	ptop_decode(&self->unpacker, PTOP_IN_MEMORY, &bytes, &record);
	return record;
}
