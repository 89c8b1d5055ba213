/* Which perf events each thread or CPU gets: counters, an event for the side band, and the
 * samplers. */
#pragma once

#include "pmu/capture/tables/event_table.h"

/* The side band has an event of its own, so that its losses are not taken for lost samples. */
bool columns_choose_side_band(const struct capture_request *request, struct perf_event_attr *attr,
			      struct error *error);
void columns_add_side_band(struct event_table *table, const struct capture_request *request,
			   const struct ring *ring, const struct perf_event_attr *attr);

/* An event like `side_band` that records only the context switches. */
void columns_add_switches(struct event_table *table, const struct ring *ring,
			  const struct perf_event_attr *side_band);

/* Unless `side_band` is NULL, each CPU's first sampler carries the side band as well. */
void columns_add_samplers(struct event_table *table, const event_list *events,
			  const struct ring *ring, const struct perf_event_attr *side_band);

void columns_add_counters(struct event_table *table, const struct negotiation *negotiation,
			  bool inherit);
/* Adds nothing if the event has no encoding for this CPU. */
void columns_add_cpu_counter(struct event_table *table, uint32_t counter, const struct event *event,
			     int cpu);
void columns_read_counters(const struct event_table *table,
			   struct read_record readings[COUNTER_COUNT]);

/* The CPU time of the table's threads, from side-band events that were opened with
 * PERF_FORMAT_TOTAL_TIME_RUNNING. It is what task-clock would count, and costs a switch nothing. */
uint64_t columns_read_task_clock(const struct event_table *table);
