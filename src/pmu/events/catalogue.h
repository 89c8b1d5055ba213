/* Every event that has a name on this machine, whether or not it opens. */
#pragma once

#include "core/record/event_kind.h"
#include "pmu/events/sysfs.h"

enum event_family {
	FAMILY_HARDWARE,
	FAMILY_SOFTWARE,
	FAMILY_CACHE,
	FAMILY_PMU,
	FAMILY_TRACEPOINT,
	FAMILY_VENDOR,
	FAMILY_COUNT,
};

struct catalogue_entry {
	enum event_family family;
	const char *name;
	const char *alias;       /* "" if it has none. */
	const char *description; /* Likewise. */
	uint32_t type;           /* Set up to FAMILY_CACHE, and for tracepoints. */
	uint64_t config;         /* Set up to FAMILY_CACHE. */
};

/* The entry lasts for the call. */
typedef void catalogue_visitor(void *context, const struct catalogue_entry *entry);

void catalogue_visit(const struct kernel *kernel, enum event_family family,
		     catalogue_visitor *visit, void *context);

/* One of ptop's own events: every occurrence of one of the kernel's, with another meaning. */
struct derived_event {
	const char *name;
	const char *kernel_event; /* As for -e. */
	struct event_kind kind;
};

/* NULL if there is none of this name. */
const struct derived_event *catalogue_find_derived(const char *name);

/* Finds a name that means the same on every machine: cycles, page-faults, LLC-load-misses. */
bool catalogue_find_generic(const char *name, struct encoding *encoding);

/* vendor.c: the CPU vendor's event names, from libpfm4. Without that library there are none. */
bool catalogue_find_vendor(const char *name, struct encoding *encoding);
void catalogue_visit_vendor(catalogue_visitor *visit, void *context);
