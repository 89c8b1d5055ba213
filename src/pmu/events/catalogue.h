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
	uint32_t type; /* These two are set up to FAMILY_CACHE. */
	uint64_t config;
	const char *name;
	const char *alias;       /* "" if it has none. */
	const char *description; /* Likewise. */
};

/* All zeroes is an empty one. */
struct catalogue {
	ARRAY(struct catalogue_entry) entries;
	struct text_pool names;
};

void catalogue_add_family(struct catalogue *catalogue, const struct kernel *kernel,
			  enum event_family family);
/* The entry has no alias or description yet, and lasts until the next addition. */
struct catalogue_entry *catalogue_add(struct catalogue *catalogue, const char *name);
void catalogue_deinit(struct catalogue *catalogue);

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
void catalogue_add_vendor(struct catalogue *catalogue);
