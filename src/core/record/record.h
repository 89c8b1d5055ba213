/* The record: what every source yields. The kernel's records, those made from /proc and ptop's own
 * measurements all take this form, so a replay gives the same profile as the live run.
 * A record's pointers belong to its source and last until the source's next record. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/base/units.h"
#include "core/record/address_records.h"
#include "core/record/event_record.h"
#include "core/record/run_records.h"
#include "core/record/sample_record.h"
#include "core/record/side_band.h"

/* No such event, thread, function or the like. */
#define NO_ID UINT32_MAX
#define NO_CPU (-1)
/* The pid of the kernel's own mappings and symbols. */
#define KERNEL_PID (-1)

enum record_kind {
	RECORD_UNDECODED, /* A valid record of the kernel's, of a type that ptop does not decode. */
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
	RECORD_VERBATIM, /* Part of a recording that ptop does not use, but that a copy keeps. */
	/* ptop's own. */
	RECORD_RUN,
	RECORD_EVENT,
	RECORD_NOTICE,
	RECORD_STATUS,
	RECORD_COST,
	RECORD_SYMBOL,
	RECORD_THREAD_STATE,
	RECORD_THREAD_TIMES,
	RECORD_SWITCH_GAP,
	RECORD_BACKING,
	RECORD_USER,
	RECORD_INLINED,
	RECORD_NAME_PROBLEM, /* It passes between the threads of a live run, and is never saved. */
	/* Internal to a source, which never yields them. */
	RECORD_SIDE_BAND_LOST, /* Mappings, tasks or switches may be missing before this time. */
	RECORD_RUN_TIME,
	RECORD_END_OF_FILE, /* The writer closed the recording in good order. */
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
		struct run_time_record run_time;
		struct symbol_record symbol;
		struct thread_state_record thread_state;
		struct thread_times_record thread_times;
		struct switch_gap_record switch_gap;
		struct backing_record backing;
		struct user_record user;
		struct inlined_record inlined;
		struct name_problem_record name_problem;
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

/* The time as a recording keeps it. That of a context switch is rounded to the microsecond, as the
 * finer digits are noise that does not compress. Live sums use it too, so that a replay agrees. */
static inline uint64_t record_kept_time(const struct record *record)
{
	const bool rounds = record->kind == RECORD_SWITCH && !record->context_switch.rebuilt &&
			    record->time_ns != UNKNOWN;
	return record->time_ns - (rounds ? record->time_ns % NS_PER_US : 0);
}
