/* What the parts of the capture on CPUs share. */
#pragma once

#include "pmu/capture/cpus/cpu_events.h"
#include "pmu/capture/cpus/occupant.h"
#include "pmu/capture/cpus/stack_copy.h"
#include "pmu/capture/cpus/stack_hints.h"

struct watched_cpu {
	struct cpu_events events;
	struct occupant occupant;
	struct joined_stack stack;
	uint32_t notes_read;
	uint64_t last_record_ns;
	bool given_up; /* Its events would not open. */
};

struct cpu_capture {
	struct capture capture;
	const struct capture_request *request;
	bool filtered; /* The target is some tasks, not whole CPUs. */
	bool sampling;
	struct filter filter;
	struct ring_set rings;
	struct cpu_plan plan;
	ARRAY(struct watched_cpu) cpus; /* By number, for all that the machine can have. */
	struct occupancy occupancy;
	struct stack_hints stack_hints; /* These two are the reader's. */
	ARRAY(struct suffix_buffer) last_copies;
	uint64_t polls;
	uint64_t next_look_ns;
};

static inline struct cpu_capture *cpus_of(struct capture *capture)
{
	return (struct cpu_capture *)capture;
}
