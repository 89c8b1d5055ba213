/* Turns the samples of other recorders into the plain ones that `struct record` promises: it
 * joins deferred callchains, makes chains of LBR call stacks and splits group reads. */
#pragma once

#include "core/record/wire.h"

struct held_sample {
	void *bytes;
	size_t size;
	int32_t tid;
	uint64_t cookie;
};

/* All zeroes is a fresh state. */
struct samples {
	ARRAY(struct held_sample) waiting; /* For their user callchain. */
	ARRAY(struct held_sample) ready;
	size_t next_ready;
	struct buffer deferred_chain; /* Of the ready ones that have its cookie. */
	uint64_t deferred_cookie;
	struct buffer chain;
	struct map last_values;
	struct record leader;
	struct wire_details details; /* Of the last that was held back. */
	struct wire_read members;
};

void samples_deinit(struct samples *samples);

/* Completes a sample in place. False if it is held back, to come from samples_next. */
bool samples_complete(struct samples *samples, const struct wire_format *format,
		      struct cursor bytes, struct record *record,
		      const struct wire_details *details);

/* Releases the samples that wait for this CALLCHAIN_DEFERRED. */
void samples_take_deferred(struct samples *samples, const struct record *record,
			   const struct wire_details *details);

/* Releases those that still wait, as broken stacks. False if there were none. */
bool samples_stop_waiting(struct samples *samples);

/* The next sample that an earlier call released or split off. Take them all before any other call.
 */
bool samples_next(struct samples *samples, const struct wire_format *format, struct record *record);
