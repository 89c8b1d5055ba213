/* Keeps the samples of spawners: threads that start many short threads or processes.
 *
 * At a switch between two threads that inherited the same events, the kernel swaps the events and
 * leaves them running. If the second then exits, the first one's unfinished period is lost with it,
 * so a spawner is hardly ever sampled. A guard, a dummy event on the spawner, stops the swapping.
 * That makes its switches more expensive, so only threads that need a guard get one. */
#pragma once

#include "core/base/map.h"
#include "pmu/events/event.h"

struct swap_guards {
	const struct kernel *kernel; /* NULL if new threads are not followed. */
	struct perf_event_attr guard;
	int descriptor_limit;
	struct map creator_of; /* By tid, for the threads born during the run. */
	struct map by_tid;     /* Each points to a struct spawner. */
	uint64_t recent_exits;
	uint64_t first_exit_ns; /* Of the recent ones. */
	uint64_t last_exit_ns;
	uint64_t next_update_ns;
	bool wants_guard; /* Some spawner does. */
};

/* Guards take only descriptors below `descriptor_limit`. */
void swap_guards_init(struct swap_guards *guards, const struct kernel *kernel,
		      const event_list *events, bool threads_only, int descriptor_limit);
void swap_guards_deinit(struct swap_guards *guards);

/* Takes FORK and EXIT records and the COMM of an exec, in any order. */
void swap_guards_note(struct swap_guards *guards, const struct record *record);

/* Opens the guards that the records so far call for, and closes those no longer needed. */
void swap_guards_update(struct swap_guards *guards, uint64_t now_ns);

/* When to read the rings again at the latest, or 0. A spawner loses samples until it is noticed,
 * and that must stay a small part of the run so far. */
uint64_t swap_guards_deadline_ns(const struct swap_guards *guards, uint64_t start_ns);
