/* What one sample of each event costs the target. In a virtual machine that changes by half from
 * one second to the next, so it is measured again and again, ever more rarely. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "pmu/event.h"

enum {
	PRICE_MEASUREMENTS = 8
};

struct price {
	struct event event;
	_Atomic uint64_t sample_ns;
	uint64_t measured_ns[PRICE_MEASUREMENTS]; /* The latest ones, in turn. */
	size_t measured_count;
};

/* One thread calls these. */
struct prices {
	const struct kernel *kernel;
	ARRAY(struct price) events;
	uint64_t rounds;
	uint64_t due_ns;
	pthread_t thread;
	bool has_thread;
	atomic_bool measuring;
};

void prices_init(struct prices *prices, const struct kernel *kernel, const event_list *events);
void prices_deinit(struct prices *prices);

/* Starts a measurement on a thread of its own, if one is due. */
void prices_renew(struct prices *prices);
void prices_wait(struct prices *prices);

/* UNKNOWN until it has been measured. */
static inline uint64_t prices_sample_ns(const struct prices *prices, size_t event)
{
	return prices->events.items[event].sample_ns;
}
