/* What one sample of each event costs the target, and one switch, birth or mapping. In a virtual
 * machine that changes by half from one second to the next, so it is measured again and again, ever
 * more rarely. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "pmu/cost/calibrate_tasks.h"
#include "pmu/events/event.h"

enum {
	PRICE_MEASUREMENTS = 8
};

struct price {
	_Atomic uint64_t ns;                      /* UNKNOWN until it has been measured. */
	uint64_t measured_ns[PRICE_MEASUREMENTS]; /* The latest ones, in turn. */
	size_t measured_count;
};

struct sample_price {
	struct event event;
	struct price price;
	struct price untimed; /* See struct sample_cost. */
};

/* One thread calls these. */
struct prices {
	const struct kernel *kernel;
	bool patched;
	ARRAY(struct sample_price) events;
	struct price operations[OPERATION_COUNT];
	struct target_events target; /* Empty until operations are worth measuring. */
	uint64_t rounds;
	uint64_t due_ns;
	pthread_t thread;
	bool has_thread;
	atomic_bool measuring;
};

void prices_init(struct prices *prices, const struct kernel *kernel, bool patched,
		 const event_list *events);
void prices_deinit(struct prices *prices);

/* Has the operations measured too, with these events, and makes a measurement due. False while one
 * is under way: ask again. */
bool prices_add_operations(struct prices *prices, const struct attachment *tracking,
			   const struct attachment *sampling, const struct perf_event_attr *guard);

/* Starts a measurement on a thread of its own, if one is due. */
void prices_renew(struct prices *prices);
void prices_wait(struct prices *prices);

/* UNKNOWN until it has been measured. */
static inline uint64_t prices_sample_ns(const struct prices *prices, size_t event)
{
	return prices->events.items[event].price.ns;
}
