/* Which samples a query is about. */
#pragma once

#include "core/model/profile.h"

/* Numbers are the profile's. NO_ID, NO_CPU and UNKNOWN leave a part open. */
struct selection {
	uint64_t from_ns;
	uint64_t to_ns;    /* Not included. */
	uint32_t event;    /* NO_ID: the first with samples. */
	uint32_t function; /* Anywhere on the stack. */
	uint32_t object;   /* Of the sampled address. */
	uint32_t process;
	uint32_t thread;
	int32_t cpu;
	uint64_t code_page_bytes;
	uint64_t data_page_bytes;
};

struct selection selection_all(void);

/* The event that the selection means, or NO_ID if the profile has none. */
uint32_t selection_event(const struct profile *profile, const struct selection *selection);

/* Its role and unit, which are unknown if there is no such event. */
struct event_kind selection_kind(const struct profile *profile, const struct selection *selection);

/* The event that has exact addresses for the selected one, or NO_ID. Its samples have no stacks, so
 * they cannot answer a focus on a function. */
uint32_t selection_address_event(const struct profile *profile, const struct selection *selection);

/* Whether the two differ in their ranges at most. */
bool selection_same_focus(const struct selection *first, const struct selection *second);

static inline bool selection_has_thread(const struct profile *profile,
					const struct selection *selection, uint32_t thread)
{
	return (selection->thread == NO_ID || selection->thread == thread) &&
	       (selection->process == NO_ID ||
		selection->process == profile->tasks.threads.items[thread].process);
}

struct range {
	uint64_t from_ns;
	uint64_t to_ns; /* Not included. */
};

/* A selection's range, cut to the run. */
struct range range_of(const struct profile *profile, const struct selection *selection);

/* One of `count` equal steps of a range. */
struct range range_step(struct range range, size_t index, size_t count);

struct weight {
	uint64_t samples;
	uint64_t period; /* Shares are always of this. */
};

static inline void weight_add(struct weight *sum, struct weight weight)
{
	sum->samples += weight.samples;
	sum->period += weight.period;
}

/* Sums wrap around, so adding this takes the weight away. */
static inline struct weight weight_negated(struct weight weight)
{
	return (struct weight){-weight.samples, -weight.period};
}

static inline struct weight weight_minus(struct weight whole, struct weight part)
{
	return (struct weight){whole.samples - part.samples, whole.period - part.period};
}

/* Time that no sample covered has a period and no samples. */
static inline bool weight_is_zero(struct weight weight)
{
	return !weight.samples && !weight.period;
}

static inline struct weight weight_of(const struct entry *entry)
{
	return (struct weight){entry_samples(entry), entry->period};
}
