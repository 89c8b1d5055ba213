/* Decides what to sample: the events, what each sample holds, and how large the rings are. */
#pragma once

#include "pmu/events/negotiate.h"
#include "pmu/recorder.h"

/* Resolves and negotiates the options' events, and those that other options add. */
bool plan_events(const struct recorder_options *options, const struct negotiation *negotiation,
		 event_list *events, struct error *error);

/* Makes `attr` report what names addresses and threads: mappings, names, forks and exits. */
void plan_side_band(struct perf_event_attr *attr, const struct perf_event_attr *like);

/* The ring that each CPU should have: a power of two, in whole pages. */
uint64_t plan_ring_bytes(const struct recorder_options *options, const event_list *events,
			 size_t cpu_count);

/* How much a ring takes before the collector is woken. Each waking costs as much as tens of
 * samples, so a ring that is ample for a known rate may get half full. */
uint64_t plan_wake_bytes(const struct recorder_options *options, const event_list *events,
			 uint64_t ring_bytes);

/* Fits the stack copies to the ring that was granted. Fails if one that the user chose cannot. */
bool plan_stack_copies(const struct recorder_options *options, event_list *events,
		       uint64_t ring_bytes, struct queue *notices, struct error *error);

/* The side-band fields of every event, which must agree among all that share a ring. */
#define PLAN_IDENTITY                                                                              \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
