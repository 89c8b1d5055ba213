/* A perf ring for each online CPU: how large they are, and decoding what is in them. */
#pragma once

#include "core/record/wire.h"
#include "pmu/capture/capture.h"
#include "pmu/capture/ring.h"

/* Takes each record but LOST. `buffer` is NULL for a ring that is not in the ledger. */
typedef void ring_reader(void *context, struct buffer_losses *buffer, struct record *record,
			 const struct wire_details *details);

enum ring_traffic {
	RINGS_EVEN,   /* Every sample of an event takes the same room. */
	RINGS_UNEVEN, /* One may take a megabyte, and other processes write to the rings too. */
};

struct ring_set {
	const struct kernel *kernel;
	struct loss_ledger *ledger;
	ring_reader *read;
	void *context;
	/* Whose events the rings belong to. While any task has an event, every switch on the
	 * machine takes longer, so they are the CPUs' own (-1) if the samplers are. */
	pid_t holder;
	ARRAY(struct ring) cpus;
	struct wire_format format; /* Of the events that write to the rings. */
	uint64_t clock_shift_ns;
	uint64_t wake_bytes;
	uint64_t wanted_bytes; /* More than each ring has, if locked memory was short. */
};

/* The size that each ring should have: a power of two, in whole pages. */
uint64_t ring_set_wanted_bytes(const struct recorder_options *options, const event_list *events,
			       size_t cpu_count, enum ring_traffic traffic);

/* Opens rings as large as locked memory allows, and fits the events' stack copies to them. Call
 * ring_set_close whatever the result. */
bool ring_set_open(struct ring_set *rings, const struct capture_request *request,
		   enum ring_traffic traffic, ring_reader *read, void *context,
		   struct error *error);
void ring_set_close(struct ring_set *rings);

/* Adds a ring for a CPU that has come online, which moves the others. NULL with errno set. */
struct ring *ring_set_find_or_add(struct ring_set *rings, int cpu);

void ring_set_drain(struct ring_set *rings);
/* Drains a further ring, whose events are in `format` too. Returns how much of it was in use. */
uint64_t ring_set_drain_one(struct ring_set *rings, struct ring *ring);

/* Call when samples were lost. It warns once if the rings are smaller than was wanted. */
void ring_set_warn_if_small(struct ring_set *rings);
