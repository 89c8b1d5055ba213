/* The bodies of the kernel's records other than samples: mappings, tasks, losses and counts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	BUILD_ID_BYTES = 20
};

struct build_id {
	uint8_t size; /* 0 if unknown. */
	uint8_t bytes[BUILD_ID_BYTES];
};

struct mmap_record {
	uint64_t start;
	uint64_t length;
	uint64_t file_offset;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t inode_generation;
	struct build_id build_id;
	uint32_t protection; /* PROT_ bits, set for old MMAP records too. */
	uint32_t flags;
	const char *path; /* Or the kernel's word for it: //anon, [heap], [vdso],
			     [kernel.kallsyms]_text. */
};

struct comm_record {
	const char *name;
	bool exec;
};

/* FORK and EXIT. A FORK whose misc has PERF_RECORD_MISC_FORK_EXEC inherits no mappings. */
struct task_record {
	int32_t parent_pid;
	int32_t parent_tid;
};

struct switch_record {
	bool out;
	bool preempted;
	/* It gives the thread's state and stands for this many departures: none where a saved file
	 * starts within its run, or several where ptop 0.1.0 merged them. */
	bool rebuilt;
	uint32_t departures;
};

struct throttle_record {
	uint64_t stream_id; /* Pairs a THROTTLE with its UNTHROTTLE. */
};

enum loss_cause {
	LOSS_RING,     /* The kernel's ring was full. */
	LOSS_HARDWARE, /* The PMU could not deliver. */
	LOSS_DROPPED,  /* ptop discarded them, as analysis fell behind. */
};

/* Sources reconcile LOST, LOST_SAMPLES and the lost counter, so these can be added up. */
struct loss_record {
	enum loss_cause cause;
	uint64_t count;
	uint64_t from_ns; /* On the records' clock; UNKNOWN if they have none. */
	uint64_t to_ns;
	bool exact; /* The kernel timed the first and last loss; otherwise these are bounds. */
};

/* A counter's running total. Polled ones cover the whole target; the others come from the
 * kernel's READ records and hold the final count of the thread that exited. */
struct read_record {
	const char *name; /* task-clock, page-faults, context-switches, cycles, instructions, ... */
	uint64_t value;   /* Not scaled. */
	uint64_t enabled_ns; /* UNKNOWN if not read. */
	uint64_t running_ns;
	bool polled;
};

/* What a thread was doing when ptop attached. */
struct thread_state_record {
	bool runnable;
};

/* What a thread did in the `span_ns` up to this record, while its switches were not recorded. The
 * first of a series has no span. A thread that has exited can no longer be asked, so its final
 * record is an estimate. */
struct thread_times_record {
	uint64_t span_ns;
	uint64_t running_ns;
	uint64_t waiting_ns; /* For a CPU, after a wake-up too. This and the next may be UNKNOWN. */
	uint64_t switches;
	bool last;     /* Its switches are recorded again from here on. */
	bool runnable; /* With `last`. */
};

/* Context switches are missing from this record's time on. */
struct switch_gap_record {
	uint64_t length_ns;
};
