/* Keeps the samples of threads that start short threads or children.
 *
 * At a switch between two threads that inherited the same events, the kernel swaps the events and
 * leaves them running. A thread that then exits takes along the unfinished period of the one before
 * it, so a thread that keeps starting others is hardly ever sampled. A guard, an idle event on that
 * thread, ends the swapping. It makes switches dearer, so only threads that need one get it. */
#pragma once

#include "core/base/map.h"
#include "pmu/events/event.h"

struct spawners {
	const struct kernel *kernel; /* NULL if new threads are not followed. */
	struct perf_event_attr guard;
	int descriptor_limit;
	struct map creator_of; /* By tid, for the threads born during the run. */
	struct map by_tid;     /* Each points to a struct spawner. */
	uint64_t recent_exits;
	uint64_t first_exit_ns; /* Of the recent ones. */
	uint64_t last_exit_ns;
	uint64_t next_review_ns;
	bool wants_guard; /* Some spawner does. */
};

/* Guards take only descriptors below `descriptor_limit`. */
void spawners_init(struct spawners *spawners, const struct kernel *kernel, const event_list *events,
		   bool threads_only, int descriptor_limit);
void spawners_deinit(struct spawners *spawners);

/* Takes FORK and EXIT records, in any order. */
void spawners_note(struct spawners *spawners, const struct record *record);

/* What a launcher did says nothing of the program that it becomes. */
void spawners_note_exec(struct spawners *spawners, pid_t tid, uint64_t time_ns);

/* Opens the guards that the records so far call for, and closes those no longer needed. */
void spawners_review(struct spawners *spawners, uint64_t now_ns);

/* How long records may wait unread, when the run has lasted `elapsed_ns`. A spawner loses samples
 * until it is noticed, and that must stay a small part of the run. */
uint64_t spawners_patience_ns(const struct spawners *spawners, uint64_t elapsed_ns);
