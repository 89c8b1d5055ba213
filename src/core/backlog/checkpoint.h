/* What the records that have left the backlog still say about those that stay: the events, the live
 * threads and their mappings, the names of functions. It keeps those records themselves, each until
 * state_rules.h says that it is obsolete. */
#pragma once

#include "core/backlog/chunks.h"
#include "core/backlog/state_rules.h"
#include "core/model/tasks.h"

#define NO_FILE UINT64_C(0)

struct kept_record {
	uint8_t *bytes;   /* Packed. */
	uint64_t key;     /* A later record with this key replaces it. */
	uint64_t owner;   /* The serial of its thread or process. */
	uint64_t file;    /* The code that it maps or describes, or NO_FILE if only its process has
			     that. */
	uint64_t number;  /* Among the mappings of code, or among the names of its process. */
	uint64_t address; /* Of a mapping: where its file would begin. */
	uint32_t size;
	uint32_t mapping; /* The record that maps what it describes, or NO_ID. */
	int32_t pid;
	int32_t tid;
	uint8_t kind;  /* An enum record_kind. */
	uint8_t scope; /* An enum state_scope. */
	bool is_code;  /* Of a mapping. */
};

/* The kernel uses ids again. A serial stands for one thread, or for a process up to its exec. */
struct kept_process {
	int32_t pid;
	uint64_t serial;
	uint64_t name_count;
	struct space space; /* A region's `mapping` is the number of a kept record. */
};

struct kept_thread {
	int32_t pid;
	uint64_t serial;
	uint64_t process; /* Its serial. */
	uint64_t heard;   /* The checkpoint's serial at its latest record. */
	uint64_t exited_ns;
	bool exited;
};

/* Set `limit_bytes`, and leave the rest zero. Past that limit, the older half of whichever kind of
 * record takes the most is dropped. */
struct checkpoint {
	ARRAY(struct kept_record) records;
	struct map latest;    /* From a key to its record, counted from 1. */
	struct map processes; /* By pid. */
	struct map threads;   /* By tid. */
	struct map waiting_events;
	uint64_t serial;
	uint64_t now_ns;
	uint64_t code_mappings;
	size_t bytes;
	size_t swept_bytes;
	size_t limit_bytes;
	bool overflowed; /* The limit has cost it records that may be needed. */
	struct buffer scratch;
};

enum {
	/* A slot of a map that is half full, and the allocator's share. */
	KEPT_OVERHEAD_BYTES = 2 * sizeof(struct map_slot) + MEMORY_BLOCK_BYTES,
	/* With a process, which it may be. */
	KEPT_THREAD_BYTES =
		sizeof(struct kept_thread) + sizeof(struct kept_process) + 2 * KEPT_OVERHEAD_BYTES,
};

void checkpoint_deinit(struct checkpoint *self);

/* Takes every record that leaves, in order. */
void checkpoint_add(struct checkpoint *self, const struct record *record);

/* Appends the records that bring a reader to this state. All have the time 0, as at an attach, but
 * for the latest running totals. */
void checkpoint_restore(struct checkpoint *checkpoint, struct chunks *out);

/* Drops what is obsolete, and more if that is not enough for the limit. */
void checkpoint_sweep(struct checkpoint *self);

static inline struct kept_process *checkpoint_process(const struct checkpoint *checkpoint,
						      int32_t pid)
{
	return map_pointer(map_get(&checkpoint->processes, (uint32_t)pid));
}

static inline struct kept_thread *checkpoint_thread(const struct checkpoint *checkpoint,
						    int32_t tid)
{
	return map_pointer(map_get(&checkpoint->threads, (uint32_t)tid));
}

static inline size_t kept_record_bytes(const struct kept_record *kept)
{
	return sizeof *kept + kept->size + KEPT_OVERHEAD_BYTES;
}

static inline struct record kept_record_unpack(const struct kept_record *kept,
					       struct ptop_reader *unpacker)
{
	struct cursor bytes = cursor_over(kept->bytes, kept->size);
	struct record record;
	ptop_decode(unpacker, PTOP_IN_MEMORY, &bytes, &record);
	return record;
}
