/* Merges the events of a hybrid CPU. With several kinds of core, perf opens an event once for each
 * kind. To a profile they are one event. A recording keeps them apart. */
#pragma once

#include "core/base/intern.h"
#include "core/record/record.h"

struct hybrid_event {
	struct perf_event_attr attr;
	const char *pmu;  /* "" if only its type is known. */
	const char *name; /* Without the PMU. */
	enum call_graph call_graph;
	bool on_cores;   /* Its PMU is that of one kind of core. */
	uint32_t merged; /* Its number in the profile. */
	uint32_t next;   /* The source's next event with the same `merged`, or 0. */
};

/* All zeroes is a fresh state. */
struct hybrid {
	bool keeps_apart; /* Nothing is merged. */
	ARRAY(struct hybrid_event) events;
	ARRAY(uint32_t) firsts; /* For each of the profile's events, the first of the source's. */
	struct text_pool texts;
};

void hybrid_deinit(struct hybrid *hybrid);

/* Whether an event's name, or the start of one, picks one kind of core: `cpu_core/cycles/`. */
bool hybrid_names_core(const char *name);

/* Takes a source's EVENT record, and gives the profile's. */
struct record hybrid_describe(struct hybrid *hybrid, const struct record *record);

/* The profile's number for one of the source's events. */
static inline uint32_t hybrid_event(const struct hybrid *hybrid, uint32_t event)
{
	return event < hybrid->events.count ? hybrid->events.items[event].merged : event;
}
