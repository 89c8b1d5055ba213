#include "pmu/cost/measure_sample.h"

#include <sys/mman.h>
#include <unistd.h>

#include "pmu/capture/ring.h"
#include "pmu/cost/patches.h"
#include "pmu/events/ibs.h"

enum {
	WANTED_GAPS = 20,
	FEWEST_GAPS = 10,
	RATE_HZ = 4000,
	/* A gap this many times the usual one was a preemption as well as a sample. */
	OUTLIER_FACTOR = 4,
	CYCLES_PER_SAMPLE = 600011,
};

static const uint64_t TIME_LIMIT_CPU_NS = 40 * NS_PER_MS;

/* The calling thread's own samplers, one for each kind of core. */
struct samplers {
	const struct kernel *kernel;
	bool patched;
	struct ring ring;
	int descriptors[EVENT_ENCODING_LIMIT];
	size_t count;
};

struct gaps {
	uint64_t ns[WANTED_GAPS];
	size_t count;
};

static uint64_t typical_ns(struct gaps *gaps)
{
	if (gaps->count < FEWEST_GAPS)
		return UNKNOWN;
	qsort(gaps->ns, gaps->count, sizeof *gaps->ns, compare_uint64);
	const uint64_t limit_ns = gaps->ns[gaps->count / 2] * OUTLIER_FACTOR;
	uint64_t total_ns = gaps->ns[0];
	size_t count = 1;
	while (count < gaps->count && gaps->ns[count] <= limit_ns)
		total_ns += gaps->ns[count++];
	return total_ns / count;
}

static struct cost_record read_timed(const struct samplers *samplers)
{
	struct cost_record sum = {0};
	for (size_t index = 0; samplers->patched && index < samplers->count; index++)
		patches_add_event_cost(samplers->kernel, samplers->descriptors[index], &sum);
	return sum;
}

static uint64_t timed_ns_since(const struct samplers *samplers, const struct cost_record *before)
{
	const struct cost_record now = read_timed(samplers);
	const uint64_t count = now.count[COST_SAMPLING] - before->count[COST_SAMPLING];
	return (now.ns[COST_SAMPLING] - before->ns[COST_SAMPLING]) / MAX(count, 1);
}

/* A loop that does nothing but read the clock sees each interrupt as a gap, and the ring tells
 * which gaps were samples. */
static struct sample_cost time_interrupts(struct samplers *samplers)
{
	struct ring *ring = &samplers->ring;
	struct gaps gaps = {0};
	struct gaps untimed = {0};
	const uint64_t start_ns = clock_thread_cpu_ns();
	/* A stalled virtual CPU still counts as running, so each sample extends the time limit. */
	while (gaps.count < WANTED_GAPS &&
	       clock_thread_cpu_ns() - start_ns < TIME_LIMIT_CPU_NS * (2 + gaps.count) / 2) {
		const struct cost_record before = read_timed(samplers);
		uint64_t earlier_ns = clock_now_ns();
		ring_discard(ring);
		const uint64_t pause_ns = earlier_ns + NS_PER_MS;
		for (uint64_t last_ns = earlier_ns; last_ns < pause_ns;) {
			const bool sampled = ring_refresh(ring) > 0;
			const uint64_t now_ns = clock_now_ns();
			/* The sample came in this iteration, or at the very end of the last. */
			if (sampled) {
				const uint64_t gap_ns = MAX(now_ns - last_ns, last_ns - earlier_ns);
				const uint64_t timed_ns = timed_ns_since(samplers, &before);
				gaps.ns[gaps.count++] = gap_ns;
				untimed.ns[untimed.count++] = gap_ns - MIN(gap_ns, timed_ns);
				break;
			}
			earlier_ns = last_ns;
			last_ns = now_ns;
		}
	}
	return (struct sample_cost){typical_ns(&gaps), typical_ns(&untimed)};
}

static uint64_t time_fault(volatile char *page, size_t page_bytes)
{
	madvise((void *)(uintptr_t)page, page_bytes, MADV_DONTNEED);
	const uint64_t start_ns = clock_now_ns();
	*page = 1;
	return clock_now_ns() - start_ns;
}

/* Software events are written without an interrupt. A page fault can be had at will, so it stands
 * for them all: the cost is what sampling adds to it. */
static uint64_t time_faults(struct samplers *samplers)
{
	const size_t page_bytes = (size_t)getpagesize();
	char *page =
		mmap(NULL, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return UNKNOWN;
	struct gaps sampled = {0};
	struct gaps plain = {0};
	for (int turn = 0; turn < WANTED_GAPS; turn++) {
		const uint64_t gap_ns = time_fault(page, page_bytes);
		if (ring_discard(&samplers->ring))
			sampled.ns[sampled.count++] = gap_ns;
	}
	samplers->kernel->control(samplers->descriptors[0], PERF_EVENT_IOC_DISABLE, 0);
	while (plain.count < WANTED_GAPS)
		plain.ns[plain.count++] = time_fault(page, page_bytes);
	munmap(page, page_bytes);
	const uint64_t with_ns = typical_ns(&sampled);
	const uint64_t without_ns = typical_ns(&plain);
	return with_ns != UNKNOWN && with_ns > without_ns ? with_ns - without_ns : UNKNOWN;
}

/* The same sample, raised by something that the calling thread can make happen. Cycles have an
 * encoding for each kind of core, since the thread may run on any. */
static bool find_stand_in(const struct kernel *kernel, const struct event *event,
			  struct event *stand_in)
{
	const bool hardware = event_is_hardware(event);
	if (!event_resolve_one(kernel,
			       hardware                ? "cycles"
			       : event_is_clock(event) ? "cpu-clock"
						       : "minor-faults",
			       stand_in))
		return false;
	event_split_by_cluster(kernel, stand_in);
	struct perf_event_attr *attr = &stand_in->attr;
	*attr = event->attr;
	attr->inherit = attr->inherit_thread = attr->enable_on_exec = attr->disabled = 0;
	attr->freq = attr->exclude_user = 0;
	attr->sample_period = hardware                ? CYCLES_PER_SAMPLE
			      : event_is_clock(event) ? NS_PER_S / RATE_HZ
						      : 1;
	/* On whole CPUs, the event itself holds IBS. */
	if (!event_is_cycles(event) || ibs_serves(kernel, event))
		attr->precise_ip = 0;
	return true;
}

/* The target's rings may have left little locked memory. */
static bool open_ring(struct ring *ring, const struct kernel *kernel, uint64_t stack_bytes)
{
	const uint64_t least = MAX(MAX(stack_bytes * 4 / 3, 16 * KIB), (uint64_t)getpagesize());
	for (uint64_t size = 2 * MIB; size >= least; size /= 2)
		if (ring_open(ring, kernel, 0, -1, size, size))
			return true;
	return false;
}

struct sample_cost measure_sample(const struct kernel *kernel, const struct event *event,
				  bool patched)
{
	struct sample_cost cost = {UNKNOWN, UNKNOWN};
	struct samplers samplers = {.kernel = kernel, .patched = patched};
	struct event stand_in;
	if (!find_stand_in(kernel, event, &stand_in) ||
	    !open_ring(&samplers.ring, kernel, stand_in.attr.sample_stack_user))
		return cost;
	if (patched)
		patched_attr_set(&stand_in.attr, PATCHED_ATTR_ALL);
	for (size_t encoding = 0; encoding < stand_in.encoding_count; encoding++) {
		const struct perf_event_attr attr = event_attr(&stand_in, encoding);
		const int descriptor = kernel_open(kernel, &attr, 0, -1, -1, 0);
		if (descriptor < 0)
			continue;
		samplers.descriptors[samplers.count++] = descriptor;
		ring_add_writer(&samplers.ring, descriptor);
	}
	if (samplers.count && (event_is_clock(event) || event_is_hardware(event))) {
		cost = time_interrupts(&samplers);
	} else if (samplers.count) {
		cost.whole_ns = time_faults(&samplers);
		cost.untimed_ns = patched ? 0 : cost.whole_ns;
	}
	while (samplers.count)
		kernel->close(samplers.descriptors[--samplers.count]);
	ring_close(&samplers.ring);
	return cost;
}
