/* Finds the CPU time that no sample of an event covers: the unfinished period of each thread that
 * exits, and kernel time where only user space may be sampled. The readings of run_time.h give the
 * amount, and context switches or polls show which thread ran it. Once it is more than noise, it is
 * emitted as samples at UNSAMPLED_ADDRESS with a count of 0. Amounts are in the event's unit. */
#pragma once

#include "pmu/capture/threads/run_time.h"

struct cpu_occupant {
	int32_t pid;
	int32_t tid;
	uint64_t since_ns; /* 0 while none of the target's threads is there. */
};

struct unsampled {
	uint32_t event;
	bool has_switches;
	double period;       /* A moving average. */
	double period_ns;    /* What the rate aims for, or 0 if the period is fixed. */
	double units_per_ns; /* 0 until a reading gives it. */
	ARRAY(struct cpu_occupant) cpus;
	struct map threads;   /* By tid; each points to a struct thread_balance. */
	struct record latest; /* The thread that last wrote a record. */

	bool started;
	double covered;      /* By samples, lost ones included. */
	double cut_by_exits; /* Unfinished periods of exited threads. A reading can miss them. */
	double explainable;  /* The most that unfinished periods and exits can account for. */
	double settled;      /* Emitted, or written off as noise. */
	double pending;      /* Uncovered and not yet settled. */
	double per_exit;     /* What each exit emits on top, for threads that have already gone. */
	uint64_t exits;      /* Since the last reading. */
	bool above_noise;
	bool after_loss;   /* Records were lost since the last reading. */
	double window_ran; /* The totals at the start of the window over which noise is judged. */
	double window_missing;
};

void unsampled_init(struct unsampled *unsampled, uint32_t event, const struct perf_event_attr *attr,
		    bool has_switches);
void unsampled_deinit(struct unsampled *unsampled);

/* Takes the records in order of time, those of run_time.h among them, and appends the samples that
 * are to go ahead of this one. */
void unsampled_follow(struct unsampled *unsampled, const struct record *record, record_list *out);
