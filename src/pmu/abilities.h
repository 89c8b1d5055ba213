/* What this machine lets this user do, found by trying. */
#pragma once

#include "pmu/events/catalogue.h"

struct abilities {
	int refusal; /* Why not even a dummy event opens, or 0. */
	int64_t paranoid_level;
	bool kernel_time;
	bool whole_cpus;
	bool filters; /* --capture cpus works. */
	struct error filter_refusal;
	bool counts_cycles;
	bool samples_cycles;
	uint8_t precision; /* The most that cycles accepts. */
	size_t core_kinds; /* 0 unless the CPU is hybrid. */
	bool memory_events;
	bool page_sizes;
	bool lost_counter;
	bool patched; /* The kernel has the patches in kernel/. */
	bool tracepoints;
	bool kernel_addresses; /* /proc/kallsyms shows them. */
	uint64_t most_rate_hz;
	uint64_t huge_page_bytes;
	size_t cpu_count;
	uint64_t wanted_ring_bytes; /* For each CPU, with the default options. */
	uint64_t ring_bytes;        /* What locked memory allows of that. */
};

struct abilities abilities_probe(const struct kernel *kernel);

/* The events of a family that can be sampled here, and have `filter` in their name, alias or
 * description. */
struct catalogue abilities_list_events(const struct kernel *kernel, enum event_family family,
				       const char *filter);
