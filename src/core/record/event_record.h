/* The body of an EVENT record: how an event was opened, and what its samples mean. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/record/event_kind.h"

#define EVENT_DECIMALS_LIMIT 30

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR
};

struct fallback_step {
	const char *tried;  /* cycles:ppp */
	const char *error;  /* ENOENT */
	const char *remedy; /* What was given up: "lower precise_ip". */
};

/* Describes record.event, before its first sample. A later one replaces it, as when the rate
 * changes. */
struct event_record {
	const char *name;
	const char *requested;
	struct event_kind kind;
	uint32_t decimals; /* Its counts had fractions, and were multiplied by 10 this often. */
	struct perf_event_attr attr; /* As opened. */
	enum call_graph call_graph;
	const struct fallback_step *fallbacks;
	uint32_t fallback_count;
	/* A sample's period is the time until its thread runs again, which the model works out.
	 * Waits that ptop 0.1.0 saved with `w` have their periods already. */
	bool period_from_switches;
	/* A precise event without stacks, which runs beside event 0 to give it exact addresses. */
	bool lends_addresses;
	const char *pmu; /* Its PMU's name, where a recording lists that. Otherwise "" or NULL. */
	/* For an event read from a file: the file's sample_type, which may have less than `attr`,
	 * and whether it has the kernel's SWITCH records. */
	uint64_t stored_fields;
	bool stored_switches;
};
