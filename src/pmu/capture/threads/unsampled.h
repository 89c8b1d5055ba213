/* Finds the CPU time that no sample of an event covers: the last part of a period in each thread
 * that exits, and the kernel's time where only user space may be sampled. Readings of the target's
 * run time give the amount, and context switches tell whose it is. It comes out as samples at
 * UNSAMPLED_ADDRESS that count 0, once it is more than noise. Amounts are in the event's unit. */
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
	double period;       /* A mean of the latest. */
	double period_ns;    /* What the rate aims for, or 0 if the period is fixed. */
	double units_per_ns; /* 0 until a reading tells. */
	ARRAY(struct cpu_occupant) cpus;
	struct map threads;   /* By tid; each points to a struct thread_balance. */
	struct record latest; /* Names the thread that was last heard from. */

	bool started;
	double covered;   /* By samples, lost ones included. */
	double tails;     /* What exits cut short, which a reading can miss. */
	double possible;  /* The most that unfinished periods and exits can have left uncovered. */
	double settled;   /* Told, or let pass as noise. */
	double owed;      /* As of the last reading, and by the switches since. */
	double per_exit;  /* A share of what belongs to threads that have gone. */
	uint64_t exits;   /* Since the last reading. */
	bool telling;     /* It is more than noise. */
	bool in_doubt;    /* Records were lost since the last reading. */
	double epoch_ran; /* Where the stretch began over which noise is judged. */
	double epoch_missing;
};

void unsampled_init(struct unsampled *unsampled, uint32_t event, const struct perf_event_attr *attr,
		    bool has_switches);
void unsampled_deinit(struct unsampled *unsampled);

/* Takes the records in order of time, those of run_time.h among them, and appends the samples that
 * are to go ahead of this one. */
void unsampled_follow(struct unsampled *unsampled, const struct record *record, record_list *out);
