/* Decides what to sample: the events, their rates, and what each sample holds. */
#pragma once

#include "pmu/events/negotiate.h"
#include "pmu/recorder.h"

/* Resolves and negotiates the options' events, and those that other options add. */
bool event_set_choose(const struct recorder_options *options, const struct negotiation *negotiation,
		      event_list *events, struct error *error);

/* Queues an EVENT record for each. They point into `events` and `texts`. */
void event_set_describe(const event_list *events, struct text_pool *texts, uint64_t time_ns,
			struct queue *queue);

enum {
	STACK_USUAL_BYTES = 32 * 1024
};

/* What every record ends in. These fields must agree among all events that share a ring. */
#define SAMPLE_ID_FIELDS                                                                           \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
