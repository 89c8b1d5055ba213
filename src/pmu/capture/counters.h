/* The counters behind the timelines. The kernel never reports them by itself, so they are polled.
 */
#pragma once

#include "pmu/events/negotiate.h"
#include "pmu/target/usage.h"

enum {
	COUNTER_TASK_CLOCK,
	COUNTER_PAGE_FAULTS,
	COUNTER_CONTEXT_SWITCHES,
	COUNTER_COUNT = 7 /* The others are hardware counters. */
};

/* The perf event for a counter, on tasks or on CPUs as `negotiation` is. False if none opens. */
bool counters_find_event(const struct negotiation *negotiation, size_t counter, bool inherit,
			 struct event *event);

/* What stands in for a counter that did not open, or that cannot see the kernel. */
struct counter_fallbacks {
	const struct usage *usage;
	uint64_t exits;
	uint64_t switches; /* From SWITCH records, or UNKNOWN. */
	bool kernel_is_hidden;
};

/* Updates `totals`, and queues a READ record for each counter that is known. A reading's value is
 * UNKNOWN if the capture has no such counter. */
void counters_report(uint64_t totals[COUNTER_COUNT],
		     const struct read_record readings[COUNTER_COUNT],
		     const struct counter_fallbacks *fallbacks, struct queue *queue);
