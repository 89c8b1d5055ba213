/* Each thread's times from /proc, for a stretch in which its switches are not recorded. They go
 * through the queue as THREAD_TIMES records.
 *
 * A thread that has exited can no longer be asked. What the target ran since the last poll, less
 * what the living ran, is shared among such threads by the pace that each had before. */
#pragma once

#include "pmu/capture/intake.h"

struct polled_thread {
	pid_t pid;
	pid_t tid;
	uint64_t from_ns;     /* Polls cover it from here on. 0 until its FORK is seen. */
	uint64_t reported_ns; /* The time of its last record, or 0. */
	uint64_t read_ns;     /* 0 if the latest reading failed. */
	uint64_t exited_ns;
	struct thread_times reported; /* The totals that its records add up to. */
	struct thread_times read;
	struct thread_times_record previous; /* Its last record. */
	bool runnable;
};

/* Set `intake`, and leave the rest zero. */
struct thread_polls {
	struct intake *intake;
	ARRAY(struct polled_thread) threads;
	struct map place_of_tid; /* In `threads`, plus one. */
	uint64_t end_ns;         /* Since when switches are recorded again, or 0. */
	uint64_t cpu_ns;         /* The target's task clock at the last report. */
	/* The task clock stands still for the part of a switch in which events are stopped and
	 * started, and the scheduler's does not. These are their totals over the same polls. */
	uint64_t clock_total_ns;
	uint64_t scheduler_total_ns;
};

/* Takes each thread's baseline. False, with nothing queued, if /proc does not give them all. */
bool thread_polls_begin(struct thread_polls *polls, uint64_t cpu_ns);

/* Takes a FORK or an EXIT, in either order. */
void thread_polls_note_task(struct thread_polls *polls, const struct record *record);

/* Whether a poll has counted this switch, or will. */
bool thread_polls_cover(const struct thread_polls *polls, const struct record *record);

/* False if a thread has gone. Drain the rings before reporting, to learn when. */
bool thread_polls_read(struct thread_polls *polls);

/* Queues what each thread has done since the last report. Returns their switches. */
uint64_t thread_polls_report(struct thread_polls *polls, uint64_t cpu_ns);

/* Forgets every thread. It can begin again. */
void thread_polls_clear(struct thread_polls *polls);
