/* The counting events that the timelines show. They write no records, so they are polled. */
#pragma once

#include "pmu/capture/intake.h"
#include "pmu/events/negotiate.h"

enum {
	COUNTER_TASK_CLOCK,
	COUNTER_PAGE_FAULTS,
	COUNTER_CONTEXT_SWITCHES,
	COUNTER_COUNT = 7 /* The others are hardware counters. */
};

/* The perf event for a counter, on tasks or on CPUs as `negotiation` is. False if none opens. */
bool counters_find_event(const struct negotiation *negotiation, size_t counter, bool inherit,
			 struct event *event);

/* Updates `totals`, and queues a READ record for each counter that is known. Where a reading is
 * UNKNOWN, or misses a kernel that is hidden, /proc or the SWITCH records stand in for it. */
void counters_report(uint64_t totals[COUNTER_COUNT],
		     const struct read_record readings[COUNTER_COUNT], const struct intake *intake,
		     bool has_switches, bool kernel_is_hidden);
