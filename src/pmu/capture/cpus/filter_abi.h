/* What ptop and its BPF programs share: their memory, and what the programs write to the rings. */
#pragma once

#include <stdint.h>

enum {
	FILTER_PID_LIMIT = 1 << 22, /* The kernel's PID_MAX_LIMIT. */
	FILTER_STACK_LIMIT_BYTES = 1 << 20,
	FILTER_PAGE_BYTES = 4096, /* Any real page is a multiple of this. */
	FILTER_REACH_SLOTS = 4096,
	FILTER_TOP_SLOTS = 1024,
	FILTER_BIRTH_SLOTS = 4096,
	FILTER_HARDWARE_COUNTERS = 4,
	FILTER_EVENT_SLOTS = 8, /* Events after these share the last slot. */
};

/* A sampler's cookie is its event's slot, plus this if it takes stacks. */
#define FILTER_COOKIE_STACK (1U << 8)

/* All zeroes for a task that is not the target's. */
struct filter_task {
	int32_t pid;
	int32_t tid;
};

/* Where a thread's outermost frame ends, and the word just below that. */
struct filter_top {
	uint64_t address;
	uint64_t last_word;
	int64_t tid;
};

struct filter_settings {
	uint32_t on;        /* Until then the programs only follow forks. */
	uint32_t keeps_all; /* The target is whole CPUs. */
	uint32_t by_thread; /* `members` holds threads, not processes. */
	uint32_t follows_children;
	uint32_t awaited_pid; /* A command, which becomes a member at its exec. */
	uint32_t own_pid;
	uint32_t stack_limit_bytes;
	uint32_t has_counters;  /* Some hardware counter is open. */
	uint32_t notes_per_cpu; /* A power of two. */
	uint32_t kept_pages_per_cpu;
	/* How much to copy of a stack whose top is not known: the pid in the upper half of a word,
	 * and bytes in the lower. */
	uint64_t reach[FILTER_REACH_SLOTS];
	struct filter_top tops[FILTER_TOP_SLOTS];
	/* When the last of the pids that share a slot became a member by birth. */
	uint64_t born_ns[FILTER_BIRTH_SLOTS];
	/* A bit for each pid. Each birth overwrites its bit, so an exit need not clear it. */
	uint64_t members[FILTER_PID_LIMIT / 64];
};

/* What runs on while the target is off a CPU, and is therefore read as it comes and goes. */
struct filter_meters {
	uint64_t clock_ns;
	uint64_t hardware[FILTER_HARDWARE_COUNTERS];
};

/* Some runs of a program are timed, for the estimate of the cost. */
struct filter_timing {
	uint64_t runs;
	uint64_t timed_runs;
	uint64_t timed_ns;
};

struct filter_cpu {
	struct filter_task occupant; /* The thread of the target's that is on this CPU. */
	uint32_t sampled;            /* Set by ptop: the CPU has the events that it needs. */
	uint32_t asked;              /* The doorbell has rung for its events. ptop clears this. */
	uint32_t wants_whole_stack;  /* Set by ptop, which has lost a part of the last copy. */
	uint32_t notes_written;
	uint32_t notes_read;
	uint64_t asked_ns;
	uint64_t spent_before_asking_ns;
	uint64_t probed_ns;      /* When its events were last found to work. */
	uint64_t last_sample_ns; /* Of those that were passed on. */
	uint64_t departures;
	uint64_t faults;
	uint64_t faults_at_arrival;
	struct filter_timing own_switches;
	uint64_t other_switches;
	struct filter_timing own_births;
	struct filter_timing other_births;
	uint64_t copy_ns;
	uint64_t dropped_samples;
	uint64_t other_samples[FILTER_EVENT_SLOTS]; /* Dropped, and neither idle nor ptop's. */
	struct filter_meters spent;
	struct filter_meters at_arrival;
} __attribute__((aligned(64))); /* No two CPUs may share a cache line. */

enum filter_note_kind {
	NOTE_BLOCKS, /* These three are switches, by what becomes of the thread that leaves. */
	NOTE_PREEMPTED,
	NOTE_DIES,
	NOTE_PRESENT, /* `to` is running. */
	NOTE_GAP,     /* Notes were lost between this one and the next. */
};

struct filter_note {
	uint64_t time_ns;
	struct filter_task from;
	struct filter_task to;
	uint32_t kind;
	uint32_t seal; /* Its number on its CPU, from 1. Written last. */
};

/* Goes before the bytes of each page of a stack copy. They come from the top down, without those
 * that were not present. The last piece is at offset 0, and the sample follows it. */
struct filter_piece {
	uint32_t first;
	uint32_t number;      /* Of the copy, on its CPU. */
	uint32_t sp_low;      /* The lower half of the stack pointer. */
	uint32_t limit_bytes; /* 0 if the task has no user space at this moment. */
	uint32_t stack_bytes;
	uint32_t kept_bytes; /* So many at the top are as in the copy before, and are left out. */
	uint32_t offset;     /* From the stack pointer. */
	uint32_t size;
};
