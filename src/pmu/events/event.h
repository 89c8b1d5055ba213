/* One event as the user names it. On a hybrid CPU it has an encoding for each kind of core. */
#pragma once

#include "core/base/text.h"
#include "core/record/record.h"
#include "pmu/events/syntax.h"
#include "pmu/events/sysfs.h"

enum {
	EVENT_ENCODING_LIMIT = 8,
	EVENT_STEP_LIMIT = 64,
};

struct event {
	char requested[EVENT_NAME_BYTES];
	char name[EVENT_NAME_BYTES]; /* Without modifiers. */
	struct modifiers modifiers;
	struct encoding encodings[EVENT_ENCODING_LIMIT];
	size_t encoding_count;
	struct perf_event_attr attr; /* All but the encoding: see event_attr. */
	/* Set for one of ptop's own events. Read it with event_kind. */
	struct event_kind declared_kind;
	enum call_graph call_graph;
	bool labelled; /* A name= term gave the whole name. */
	bool member;   /* In a group, whose leader is the last event before it without this flag. */
	bool auxiliary; /* ptop added it beside the default one, for code or data addresses. */
	bool lends_addresses; /* It gives the first event exact code addresses. */
	struct fallback_step steps[EVENT_STEP_LIMIT];
	uint32_t step_count;
};

typedef ARRAY(struct event) event_list;

/* Appends the events that an -e list names. It does not try to open them. */
bool event_resolve(const struct kernel *kernel, const char *text, event_list *events,
		   struct error *error);

/* The same for a text that names a single event. */
bool event_resolve_one(const struct kernel *kernel, const char *text, struct event *event);

/* On big.LITTLE, gives a generic hardware event an encoding for each cluster: see clusters.c. */
void event_split_by_cluster(const struct kernel *kernel, struct event *event);

struct perf_event_attr event_attr(const struct event *event, size_t encoding);

/* The number of the encoding that this CPU counts, or -1. */
int event_encoding_on(const struct event *event, int cpu);

/* Its name after any fallback: "cycles:pp". With `exact`, a `u` that ptop added shows too. */
struct sentence event_label(const struct event *event, bool exact);

/* Its role and unit as it stands: a fallback can change them, as from cycles to a timer. */
struct event_kind event_kind(const struct event *event);
/* Whether it samples threads as they block, as off-cpu does. */
bool event_waits(const struct event *event);
bool event_is_cycles(const struct event *event);
bool event_is_clock(const struct event *event);
/* Whether a hardware counter raises it. */
bool event_is_hardware(const struct event *event);
/* Whether the hardware records the address before the interrupt, as PEBS and IBS do. */
bool event_is_precise(const struct kernel *kernel, const struct event *event);
/* Whether it is only there to give the first event exact addresses. Such an event is the last. */
bool event_is_companion(const struct event *event);
