/* Counts the records of context switches, and pauses them while they cost the target too much.
 * Its threads are polled meanwhile. Polls miss brief threads, so any birth or exit ends a pause.
 *
 * The events are disabled and never closed. Closing one would stop the kernel from swapping the
 * threads' events (see swap_guards.h), which costs more than the records do. */
#pragma once

#include "pmu/capture/tables/event_table.h"
#include "pmu/capture/threads/thread_polls.h"

struct last_switch {
	uint64_t stream_id;
	pid_t tid;
};

/* Totals at one moment. */
struct switch_totals {
	uint64_t time_ns;
	uint64_t cpu_ns;
	uint64_t switches;
	uint64_t handovers;
};

struct switch_records {
	struct event_table *tracking;
	struct intake *intake;
	bool may_pause; /* The table has columns of PURPOSE_SWITCHES. The owner sets this. */
	bool paused;
	uint64_t due_ns; /* When switch_records_update has work to do, or 0. */

	ARRAY(struct last_switch) last_switches; /* By CPU. */
	struct switch_totals reviewed;
	double handover_share; /* Of the switches just before the pause. */
	struct thread_polls polls;
	uint64_t missed_ns;      /* By the task clock, in the pauses that have ended. */
	uint64_t last_change_ns; /* The latest birth, exit or end of a pause. */
	uint32_t pauses;
	bool threads_changed; /* During this pause. */
};

void switch_records_init(struct switch_records *records, struct event_table *tracking,
			 struct intake *intake);
void switch_records_deinit(struct switch_records *records);

/* Takes a SWITCH from this CPU's ring. False if it is to go no further. */
bool switch_records_take(struct switch_records *records, int cpu, const struct record *record,
			 uint64_t stream_id);
/* Takes a FORK or an EXIT. */
void switch_records_note_task(struct switch_records *records, const struct record *record);

/* The CPU time that polls have seen and the task clock has missed. */
uint64_t switch_records_missed_ns(const struct switch_records *records);

/* The next three may drain the rings. Call this one after each drain. */
void switch_records_update(struct switch_records *records);
/* Call with each reading of the task clock. It polls, and begins or ends a pause. */
void switch_records_review(struct switch_records *records, uint64_t cpu_ns);
/* Call once the events are off for good. */
void switch_records_stop(struct switch_records *records);
