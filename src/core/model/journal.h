/* How the tasks and their mappings came to be as they are. A saved profile needs that to give its
 * samples addresses again. A digest is never saved, and has none. All zeroes is an empty journal.
 */
#pragma once

#include "core/model/tasks.h"

struct profile;

struct journal_entry {
	uint64_t time_ns; /* On the records' clock. */
	int32_t pid;
	int32_t tid;
	uint16_t misc;
	uint8_t kind; /* An enum record_kind. */
	bool exec;
	int32_t cpu;
	union {
		const char *name;
		struct task_record task;
		uint32_t mapping;
		size_t backing;
	};
};

struct journal {
	ARRAY(struct journal_entry) entries;
	struct intern_table files;
	ARRAY(uint32_t) file_of_mapping; /* Counted from 1. */
	/* How many entries came before the first sample with each context. Merged samples have
	 * lost the time that would tell. Settings beyond the end came after all entries. */
	ARRAY(uint32_t) entries_before_context;
	uint64_t samples_at_last_entry;
	size_t backing_count;
};

void journal_deinit(struct journal *journal);
size_t journal_bytes(const struct journal *journal);

/* Takes any record after the rest of the profile has, and keeps what is of use. */
void journal_add(struct profile *profile, const struct record *record);

/* Takes an MMAP, just before the tasks do. */
void journal_add_mapping(struct profile *profile, const struct record *record,
			 const struct mapping *mapping);

/* Replaces the entries with the births, names and exits of the threads that the profile has now,
 * and the kernel's mappings. `mappings` has each one's new number, or NO_ID. */
void journal_restart(struct profile *profile, const uint32_t *mappings);

/* The MMAP for `mapping`, in the file of the mapping with this number, which may be NO_ID. */
struct mmap_record journal_mmap(const struct journal *journal, const struct mapping *mapping,
				uint32_t number);

struct record journal_record(const struct profile *profile, const struct journal_entry *entry);
