/* What every source yields, decoded. The kernel's records, those made from /proc and ptop's own
 * measurements all take this form, so a replay can equal the live run.
 * A record's pointers belong to its source and last until the source's next record. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/base/units.h"
#include "core/record/event_kind.h"
#include "core/record/perf_abi.h"

/* No such event, thread, function or the like. */
#define NO_ID UINT32_MAX
#define NO_CPU (-1)
/* The pid of the kernel's own mappings and symbols. */
#define KERNEL_PID (-1)
/* The path of the made-up mapping that holds the names of folded stacks. No file is behind it. */
#define FOLDED_STACKS_PATH "[folded stacks]"
/* A root that gave its thread a name, as the line had none, is at most this far into its function.
 */
#define FOLDED_THREAD_OFFSET 2
#define EVENT_DECIMALS_LIMIT 30
/* The most that one record may count: 13 days in nanoseconds, or a petabyte. */
#define SAMPLE_COUNT_LIMIT (UINT64_C(1) << 50)

enum record_kind {
	RECORD_OTHER, /* Well formed, and of no use to ptop. */
	RECORD_SAMPLE,
	RECORD_MMAP,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_SWITCH,
	RECORD_THROTTLE,
	RECORD_UNTHROTTLE,
	RECORD_LOSS,
	RECORD_READ,
	RECORD_VERBATIM, /* Of use only to a copy of the recording that it is from. */
	/* ptop's own. */
	RECORD_RUN,
	RECORD_EVENT,
	RECORD_NOTICE,
	RECORD_STATUS,
	RECORD_COST,
	RECORD_SYMBOL,
	RECORD_THREAD_STATE,
	RECORD_BACKING,
	RECORD_USER,
	RECORD_INLINED,
	/* These two stay within their source. */
	RECORD_SIDE_BAND_LOST, /* Mappings, tasks or switches may be missing before this time. */
	RECORD_END_OF_FILE,    /* The writer closed the recording in good order. */
};

enum architecture {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_AARCH64,
	ARCH_I386,
	ARCH_ARM
};

enum stack_end {
	STACK_UNJUDGED,  /* Not unwound yet, or no stack was taken. */
	STACK_COMPLETE,  /* It reached its thread's first frame. */
	STACK_TRUNCATED, /* The stack copy, or the kernel's frame limit, ran out. */
	STACK_BROKEN,
	STACK_END_COUNT,
};

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR
};

enum {
	BUILD_ID_BYTES = 20
};

struct build_id {
	uint8_t size; /* 0 if unknown. */
	uint8_t bytes[BUILD_ID_BYTES];
};

/* The end of a thread's frames: the word below `address` returns to the code that started it. */
struct stack_top {
	uint64_t address;
	uint64_t last_word;
};

/* The address of a sample that counts 0, and whose period is time that the target ran and no sample
 * could cover. No architecture can have code there. */
#define UNSAMPLED_ADDRESS UINT64_C(0x7f01ded000001000)

struct wire_details;

struct sample_record {
	uint64_t ip;
	uint64_t period; /* Always set, from the event if the sample has none. */
	uint64_t count;  /* The samples this stands for: 1, unless they were merged or folded. */
	uint64_t data_address;
	uint64_t code_page_bytes; /* 0 if unknown. */
	uint64_t data_page_bytes;
	/* Leaf first and aligned, with the kernel's PERF_CONTEXT_ marks. After each mark comes an
	 * exact address, then return addresses. LBR stacks and deferred chains arrive in this form
	 * too. */
	const uint64_t *chain;
	uint32_t chain_length;
	enum stack_end end; /* Set once `chain` holds the unwound stack. */
	/* See named_frames.h. With these, an `ip` of 0 means that no address was sampled. */
	const uint8_t *named_frames;
	uint32_t named_frames_bytes;
	uint64_t register_abi;
	uint64_t register_mask;
	const uint64_t *registers;  /* One for each bit of the mask; NULL if there are none. */
	const uint8_t *stack;       /* The copy of the user stack, from its stack pointer up. */
	uint32_t stack_bytes;       /* The valid part. */
	uint32_t stack_limit_bytes; /* What was asked for. */
	const struct wire_details *details; /* Its other fields in a recording, or NULL. */
	bool derived; /* Made from a group's read: it is no SAMPLE record of its own. */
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
	LOSS_DROPPED,  /* ptop shed them. */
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

/* The first record of every source. Texts are "" and sizes 0 where unknown. */
struct run_record {
	uint64_t start_ns; /* When sampling began; UNKNOWN means at the first sample. */
	uint64_t date_ns;  /* The same moment, since 1970; or 0. */
	enum architecture architecture;
	const char *target; /* As the header shows it: "postgres 4121", "all CPUs". */
	const char *host;
	const char *kernel_release;
	uint64_t page_bytes;
	uint64_t huge_page_bytes;
	uint64_t ring_bytes;
	uint32_t cpu_count;
	bool timed;       /* Samples have times. */
	bool counts_loss; /* False where loss cannot be known, as in folded stacks. */
	bool system_wide;
	bool has_switches; /* SWITCH records are on. */
};

struct fallback_step {
	const char *tried;  /* cycles:ppp */
	const char *error;  /* ENOENT */
	const char *remedy; /* What was given up: "lower precise_ip". */
};

/* Describes record.event, before its first sample. A later one replaces it, as when the rate
 * changes. */
struct event_record {
	const char *name;
	const char *requested;
	struct event_kind kind;
	uint32_t decimals; /* Its counts had fractions, and were multiplied by 10 this often. */
	struct perf_event_attr attr; /* As opened. */
	enum call_graph call_graph;
	const struct fallback_step *fallbacks;
	uint32_t fallback_count;
	bool off_cpu; /* Each sample is a thread leaving the CPU, to be weighted by its wait. */
	/* It is precise and takes no stacks, and tells where within functions event 0 was. */
	bool lends_addresses;
	const char *pmu; /* Its PMU's name, where a recording lists that. Otherwise "" or NULL. */
	/* What the recording that it was read from holds: a sample_type, and SWITCH records. */
	uint64_t stored_fields;
	bool stored_switches;
};

/* Its addresses are made up, and its rate is not known. */
static inline bool event_is_folded(const struct event_record *event)
{
	return event_role(event->kind)->imported;
}

/* A warning for the user, in whole sentences. Repeats are shown once. */
struct notice_record {
	const char *text;
	bool tells_of_damage; /* A part of the recording had to be left out. */
};

/* A live run's heartbeat: several a second, even when the target sleeps, and one at the end.
 * Times are totals since the start, or UNKNOWN. */
struct status_record {
	uint64_t target_user_ns; /* The target's CPU time by the scheduler's own account. */
	uint64_t target_system_ns;
	uint64_t self_ns; /* ptop's CPU time, and its stages. */
	uint64_t collect_ns;
	uint64_t analyse_ns;
	uint64_t draw_ns;
	uint64_t memory_bytes;
	uint64_t memory_budget_bytes;
	uint64_t ring_peak_bytes;
	bool target_exited;
	bool side_band_lost; /* At any time so far: some context switches may be missing. */
};

enum cost_part {
	COST_SAMPLING,
	COST_SIDE_BAND,
	COST_MULTIPLEXING,
	COST_BIRTHS, /* Copying the events to each new thread or child, and freeing them. */
	COST_PART_COUNT
};

/* What profiling has cost the target since the start. Parts not measured are UNKNOWN. */
struct cost_record {
	bool from_kernel; /* It measured a part. Otherwise all is an estimate from calibration. */
	uint64_t count[COST_PART_COUNT];
	uint64_t ns[COST_PART_COUNT];
	/* With `from_kernel`: how much of `ns` the kernel cannot see, and calibration added. */
	uint64_t estimated_ns[COST_PART_COUNT];
};

/* Names the function at these addresses of record.pid, as they are mapped at this point. */
struct symbol_record {
	uint64_t start;
	uint64_t size;
	const char *name;   /* As in the symbol table: not demangled. */
	bool named;         /* False if only its bounds are known. */
	const char *source; /* These two are as in struct symbol, or NULL or "". */
	const char *aliases;
};

enum {
	SYMBOL_NAME_LIMIT_BYTES = 56000
};

/* A call that is inlined at this address of record.pid. The rest is as in struct source_place. */
struct inlined_record {
	uint64_t address;
	uint32_t depth; /* 0 for the outermost, which comes first. */
	uint32_t line;
	uint64_t instance;
	const char *symbol;
	const char *source;
};

/* A user who ran the code at this path. It limits which files the code's own may name. */
struct user_record {
	const char *path;
	uint32_t uid;
	uint32_t group_count;
	const uint32_t *groups;
};

/* What a thread was doing when ptop attached. */
struct thread_state_record {
	bool runnable;
};

enum backing_flag {
	BACKING_SMAPS = 1 << 0, /* The process could be read, so the next four are known. */
	BACKING_ADVISED = 1 << 1,
	BACKING_MAPPING_OPTED_OUT = 1 << 2,
	BACKING_PROCESS_OPTED_OUT = 1 << 3,
	BACKING_SHARED = 1 << 4,
	BACKING_NO_THP = 1 << 5,         /* The kernel was built without. */
	BACKING_NO_COLLAPSE = 1 << 6,    /* The kernel lacks MADV_COLLAPSE. */
	BACKING_FILE_COLLAPSES = 1 << 7, /* With neither of these, it is not known. */
	BACKING_FILE_STAYS_SMALL = 1 << 8,
};

/* What decides the page size around an address of record.pid. Texts are "" where unknown. */
struct backing_record {
	uint64_t address;
	uint64_t start; /* Of the kernel's own area, which advice splits without an MMAP record. */
	uint64_t end;
	uint64_t huge_bytes;    /* How much of it is on huge pages. */
	uint64_t segment_align; /* From the ELF file, or 0. */
	uint32_t flags;
	const char *file_system;
	const char *thp_enabled; /* The settings of transparent huge pages. */
	const char *thp_defrag;
	const char *thp_shmem;
};

enum verbatim_kind {
	VERBATIM_FEATURE,  /* A section of perf.data's header, or more of one. */
	VERBATIM_RECORD,   /* The body of a record, without its sample_id. */
	VERBATIM_LEFT_OUT, /* `bytes` is a text that names what no copy can have. */
};

struct verbatim_record {
	enum verbatim_kind kind;
	uint32_t number; /* The feature's, or the record's type. */
	const void *bytes;
	size_t size;
};

struct record {
	enum record_kind kind;
	uint16_t misc;  /* perf_event_header.misc: the CPU mode, EXACT_IP and the like. */
	uint32_t event; /* Numbered from 0 by the source, or NO_ID. */
	int32_t pid;    /* -1 if unknown. */
	int32_t tid;
	int32_t cpu;      /* Or NO_CPU. */
	uint64_t time_ns; /* 0 if unknown or before sampling began. */
	union {
		struct sample_record sample;
		struct mmap_record mmap;
		struct comm_record comm;
		struct task_record task;
		struct switch_record context_switch;
		struct throttle_record throttle;
		struct loss_record loss;
		struct read_record read;
		struct verbatim_record verbatim;
		struct run_record run;
		struct event_record description;
		struct notice_record notice;
		struct status_record status;
		struct cost_record cost;
		struct symbol_record symbol;
		struct thread_state_record thread_state;
		struct backing_record backing;
		struct user_record user;
		struct inlined_record inlined;
	};
};

/* A record that belongs to no event, task or CPU yet. */
static inline struct record record_of(enum record_kind kind, uint64_t time_ns)
{
	return (struct record){.kind = kind,
			       .event = NO_ID,
			       .pid = -1,
			       .tid = -1,
			       .cpu = NO_CPU,
			       .time_ns = time_ns};
}

/* A context switch is timed to the microsecond: finer digits are noise that would be most of a busy
 * server's recording. All that adds up switches uses this, so that the sums and a replay agree. */
static inline uint64_t record_kept_time(const struct record *record)
{
	const bool rounds = record->kind == RECORD_SWITCH && !record->context_switch.rebuilt &&
			    record->time_ns != UNKNOWN;
	return record->time_ns - (rounds ? record->time_ns % NS_PER_US : 0);
}
