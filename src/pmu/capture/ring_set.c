#include "pmu/capture/ring_set.h"

#include <errno.h>
#include <unistd.h>

#include "pmu/events/event_set.h"

enum {
	/* A guess for events that come at the target's pace. */
	UNPACED_RATE_HZ = 10000,
	/* What a sample takes besides its stack copy, with a long kernel stack. */
	SAMPLE_BYTES = 1536,
	STACK_DEEP_BYTES = 62 * 1024,
	/* No sample should be lost if ptop does not run for a quarter of a second. */
	RINGFULS_PER_SECOND = 4,
	/* For two samples with the largest stack copy. */
	MEASURING_BYTES = 128 * 1024,
};

static const uint64_t RING_LEAST_BYTES = 512 * KIB;
static const uint64_t UNEVEN_LEAST_BYTES = 2 * MIB;
static const uint64_t UNEVEN_USUAL_BYTES = 4 * MIB;
static const uint64_t RING_MOST_BYTES = 32 * MIB;
static const uint64_t ALL_RINGS_BYTES = 256 * MIB;

/* The size of ring that holds a quarter of a second of samples. */
static uint64_t ample_bytes(const struct recorder_options *options, const event_list *events)
{
	const uint32_t stack_bytes = options->stack_bytes ? options->stack_bytes : STACK_DEEP_BYTES;
	uint64_t per_second = 0;
	ARRAY_EACH(event, events) {
		const struct perf_event_attr *attr = &event->attr;
		const uint64_t rate_hz = attr->freq              ? attr->sample_freq
					 : event_is_clock(event) ? NS_PER_S / attr->sample_period
								 : UNPACED_RATE_HZ;
		per_second +=
			rate_hz * (SAMPLE_BYTES + (attr->sample_stack_user ? stack_bytes : 0));
	}
	return per_second / RINGFULS_PER_SECOND;
}

uint64_t ring_set_wanted_bytes(const struct recorder_options *options, const event_list *events,
			       size_t cpu_count, enum ring_traffic traffic)
{
	const bool even = traffic == RINGS_EVEN;
	const uint64_t wanted =
		options->ring_bytes
			?: MAX(ample_bytes(options, events), even ? 0 : UNEVEN_USUAL_BYTES);
	const uint64_t least = options->ring_bytes ? (uint64_t)getpagesize()
			       : even              ? RING_LEAST_BYTES
						   : UNEVEN_LEAST_BYTES;
	const uint64_t most =
		options->ring_bytes ? KIB * MIB : MIN(RING_MOST_BYTES, ALL_RINGS_BYTES / cpu_count);
	uint64_t bytes = least;
	while (bytes < wanted && bytes * 2 <= most)
		bytes *= 2;
	return bytes;
}

/* Waking the collector costs as much as tens of samples. So a ring that is large enough for a known
 * rate may get half full first, and any other a quarter. */
static uint64_t wake_bytes(const struct capture_request *request, enum ring_traffic traffic,
			   uint64_t size)
{
	bool ample =
		traffic == RINGS_EVEN && ample_bytes(request->options, request->events) <= size;
	ARRAY_EACH(event, request->events)
		ample &= event->attr.freq || event_is_clock(event);
	return size / (ample ? 2 : 4);
}

/* Returns 0 or an errno. */
static int add_ring(struct ring_set *rings, int cpu, uint64_t size)
{
	struct ring ring;
	if (!ring_open(&ring, rings->kernel, rings->holder, cpu, size, rings->wake_bytes))
		return errno;
	ARRAY_PUSH(&rings->cpus, ring);
	return 0;
}

static void close_rings(struct ring_set *rings, size_t kept)
{
	while (rings->cpus.count > kept)
		ring_close(&rings->cpus.items[--rings->cpus.count]);
}

static int open_rings(struct ring_set *rings, const struct capture_request *request,
		      enum ring_traffic traffic, uint64_t size)
{
	int cause = 0;
	rings->wake_bytes = wake_bytes(request, traffic, size);
	close_rings(rings, 0);
	for (int cpu = 0; !cause && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET((size_t)cpu, &request->target->online))
			cause = add_ring(rings, cpu, size);
	return cause;
}

static bool fit_stack_copies(const struct capture_request *request, uint64_t ring_bytes,
			     struct error *error)
{
	const struct recorder_options *options = request->options;
	if (options->call_graph != CALL_GRAPH_DWARF)
		return true;
	if (options->stack_bytes)
		return options->stack_bytes + SAMPLE_BYTES <= ring_bytes ||
		       error_set(error,
				 "a stack copy of %s does not fit in a ring of %s. Raise -m and "
				 "`ulimit -l`, or lower --call-graph dwarf,BYTES.",
				 units_bytes(options->stack_bytes).text,
				 units_bytes(ring_bytes).text);
	/* The kernel copies only as much stack as there is, but each sample takes the full room. */
	const bool ample = ample_bytes(options, request->events) <= ring_bytes;
	const uint32_t bytes =
		(uint32_t)MIN(ample ? STACK_DEEP_BYTES : STACK_USUAL_BYTES, ring_bytes / 4);
	ARRAY_EACH(event, request->events)
		if (event->attr.sample_stack_user)
			event->attr.sample_stack_user = bytes;
	if (bytes < STACK_USUAL_BYTES)
		queue_notice(request->intake->queue,
			     "Stack copies are cut to %s to fit a ring of %s; deeper stacks are "
			     "truncated.",
			     units_bytes(bytes).text, units_bytes(ring_bytes).text);
	return true;
}

bool ring_set_open(struct ring_set *rings, const struct capture_request *request,
		   enum ring_traffic traffic, ring_reader *read, void *context, struct error *error)
{
	uint64_t size = ring_set_wanted_bytes(request->options, request->events,
					      (size_t)CPU_COUNT(&request->target->online), traffic);
	*rings = (struct ring_set){.kernel = request->kernel,
				   .ledger = &request->intake->losses,
				   .read = read,
				   .context = context,
				   .holder = request->negotiation->tid == -1 ? -1 : getpid(),
				   .clock_shift_ns = procfs_clock_shift_ns(),
				   .wanted_bytes = size};
	int cause = open_rings(rings, request, traffic, size);
	while ((cause == EPERM || cause == ENOMEM) && size > (uint64_t)getpagesize()) {
		size /= 2;
		cause = open_rings(rings, request, traffic, size);
	}
	if (!cause && !fit_stack_copies(request, size, error))
		return false;
	/* Measuring a sample's cost needs a ring too. If none fits, free one and measure now. */
	if (!cause && ring_largest_size(rings->kernel, 1, MEASURING_BYTES) < MEASURING_BYTES) {
		const int cpu = ARRAY_LAST(&rings->cpus)->cpu;
		close_rings(rings, rings->cpus.count - 1);
		unit_costs_update(request->unit_costs);
		unit_costs_wait(request->unit_costs);
		cause = add_ring(rings, cpu, size);
	}
	if (cause)
		return error_set(error, "cannot map a ring for samples: %s. %s", strerror(cause),
				 cause == EMFILE
					 ? "Raise `ulimit -n`."
					 : "Raise `ulimit -l`, or end your other profilers.");
	ARRAY_EACH(ring, &rings->cpus)
		ring->losses = loss_add_buffer(rings->ledger, ring->cpu, size);
	return true;
}

void ring_set_close(struct ring_set *rings)
{
	close_rings(rings, 0);
	ARRAY_FREE(&rings->cpus);
	wire_format_deinit(&rings->format);
}

struct ring *ring_set_find_or_add(struct ring_set *rings, int cpu)
{
	ARRAY_EACH(ring, &rings->cpus)
		if (ring->cpu == cpu)
			return ring;
	const uint64_t size = rings->cpus.items[0].size;
	if (add_ring(rings, cpu, size) != 0)
		return NULL;
	ARRAY_LAST(&rings->cpus)->losses = loss_add_buffer(rings->ledger, cpu, size);
	return ARRAY_LAST(&rings->cpus);
}

uint64_t ring_set_drain_one(struct ring_set *rings, struct ring *ring)
{
	struct buffer_losses *losses = ring->losses;
	if (!ring_refresh(ring))
		return 0;
	for (struct cursor bytes; ring_next(ring, &bytes);) {
		struct record record;
		struct wire_details details;
		if (bytes.overrun ||
		    !wire_decode(&rings->format, bytes.next, bytes.left, &record, &details)) {
			queue_notice(rings->ledger->queue,
				     "The kernel wrote a malformed record; samples near it may be "
				     "missing.");
			continue;
		}
		record.time_ns += rings->clock_shift_ns;
		if (record.kind == RECORD_LOSS) {
			record.loss.from_ns += record.loss.exact ? rings->clock_shift_ns : 0;
			record.loss.to_ns += rings->clock_shift_ns;
		}
		if (details.type != PERF_RECORD_LOST)
			rings->read(rings->context, losses, &record, &details);
		else if (losses)
			loss_note_lost_record(losses, &record.loss);
		if (losses)
			losses->last_record_ns = MAX(losses->last_record_ns, record.time_ns);
	}
	return ring_release(ring);
}

void ring_set_drain(struct ring_set *rings)
{
	ARRAY_EACH(ring, &rings->cpus) {
		const uint64_t used = ring_set_drain_one(rings, ring);
		/* If it filled up while it was being read, the gap starts after what came since. */
		const uint64_t used_again =
			used > ring->size / 2 ? ring_set_drain_one(rings, ring) : 0;
		loss_note_fill(ring->losses, MAX(used, used_again));
	}
}

void ring_set_warn_if_small(struct ring_set *rings)
{
	const uint64_t size = rings->cpus.items[0].size;
	if (size < rings->wanted_bytes)
		queue_notice(
			rings->ledger->queue,
			"Samples were lost, and the ring is %s per CPU, not %s, because locked "
			"memory is limited. Raise `ulimit -l` to %lu.",
			units_bytes(size).text, units_bytes(rings->wanted_bytes).text,
			rings->wanted_bytes * rings->cpus.count / KIB);
	rings->wanted_bytes = size;
}
