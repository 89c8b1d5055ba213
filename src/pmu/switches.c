/* What context switches cost the target. Its events are stopped and started at each, which for a
 * timer in a virtual machine takes microseconds: nothing for most targets, but more than all the
 * samples for one that switches without rest. So this is measured only for such a target. */
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include "core/base/thread.h"
#include "pmu/engine.h"

enum {
	TURNS = 100,
	RING_BYTES = 32 * 1024,
	FEWEST_SWITCHES = 5000,
	FEWEST_PER_SECOND = 2000,
};

struct rally {
	sem_t served;
	sem_t returned;
	bool over;
};

static void *return_serves(void *context)
{
	struct rally *rally = context;
	while (sem_wait(&rally->served) == 0 && !rally->over)
		sem_post(&rally->returned);
	return NULL;
}

/* The CPU time of both threads for one turn, in which this one leaves the CPU and comes back. */
static uint64_t time_turn(struct rally *rally, pthread_t partner)
{
	clockid_t clock;
	struct timespec times[2];
	pthread_getcpuclockid(partner, &clock);
	clock_gettime(clock, &times[0]);
	const uint64_t start_ns = clock_thread_cpu_ns();
	for (int turn = 0; turn < TURNS; turn++) {
		sem_post(&rally->served);
		sem_wait(&rally->returned);
	}
	const uint64_t own_ns = clock_thread_cpu_ns() - start_ns;
	clock_gettime(clock, &times[1]);
	const uint64_t partner_ns = (uint64_t)(times[1].tv_sec - times[0].tv_sec) * NS_PER_S +
				    (uint64_t)(times[1].tv_nsec - times[0].tv_nsec);
	return (own_ns + partner_ns) / TURNS;
}

/* With `handover`, only the records of the switch are paid for. */
static uint64_t time_turn_with_events(const struct switch_cost *cost, bool handover,
				      struct rally *rally, pthread_t partner)
{
	const struct kernel *kernel = cost->kernel;
	struct ring ring;
	const bool has_ring =
		ring_open(&ring, kernel, 0, -1, MAX(RING_BYTES, (uint64_t)sysconf(_SC_PAGESIZE)),
			  RING_BYTES / 4);
	ARRAY(int) descriptors = {0};
	ARRAY_EACH(attr, &cost->attrs) {
		const int descriptor = handover && !attr->context_switch
					       ? -1
					       : kernel_open(kernel, attr, 0, -1, -1, 0);
		if (descriptor < 0)
			continue;
		ARRAY_PUSH(&descriptors, descriptor);
		if (has_ring && attr->context_switch)
			kernel->control(descriptor, PERF_EVENT_IOC_SET_OUTPUT,
					(uintptr_t)ring.descriptor);
	}
	const uint64_t turn_ns = descriptors.count ? time_turn(rally, partner) : 0;
	ARRAY_EACH(descriptor, &descriptors)
		kernel->close(*descriptor);
	ARRAY_FREE(&descriptors);
	if (has_ring)
		ring_close(&ring, kernel);
	return turn_ns;
}

static void *calibrate(void *context)
{
	struct switch_cost *cost = context;
	cpu_set_t here = {0};
	CPU_SET((size_t)sched_getcpu(), &here);
	struct rally rally = {0};
	sem_init(&rally.served, 0, 0);
	sem_init(&rally.returned, 0, 0);
	pthread_t partner;
	struct error ignored;
	if (sched_setaffinity(0, sizeof here, &here) != 0 ||
	    !thread_start(&partner, "ptop-calibrate", return_serves, &rally, &ignored))
		return NULL;
	/* Other work can only add to a time, so the shorter of two is the truer. */
	uint64_t plain_ns = UINT64_MAX;
	uint64_t watched_ns = UINT64_MAX;
	uint64_t handed_ns = UINT64_MAX;
	for (int round = 0; round < 2; round++) {
		const uint64_t without_ns = time_turn(&rally, partner);
		const uint64_t with_ns = time_turn_with_events(cost, false, &rally, partner);
		const uint64_t handover_ns = time_turn_with_events(cost, true, &rally, partner);
		handed_ns = MIN(handed_ns, handover_ns);
		plain_ns = MIN(plain_ns, without_ns);
		watched_ns = MIN(watched_ns, with_ns);
	}
	rally.over = true;
	sem_post(&rally.served);
	pthread_join(partner, NULL);
	if (handed_ns > plain_ns)
		cost->handover_ns = handed_ns - plain_ns;
	if (watched_ns > plain_ns)
		cost->switch_ns = watched_ns - plain_ns;
	return NULL;
}

static void copy_attrs(struct switch_cost *cost, const struct attachment *attachment, int cpu)
{
	ARRAY_EACH(column, &attachment->columns) {
		struct perf_event_attr attr = column->attr;
		attr.inherit = attr.inherit_stat = attr.disabled = attr.enable_on_exec = 0;
		attr.inherit_thread = 0;
		if (column->cpu < 0 || column->cpu == cpu)
			ARRAY_PUSH(&cost->attrs, attr);
	}
}

void switches_note(struct engine *engine, struct channel *channel, const struct record *record,
		   uint64_t stream_id)
{
	engine->switches_out += record->context_switch.out;
	/* Between two heirs the kernel leaves the events running, and hands them over. */
	engine->switch_cost.handovers += !record->context_switch.out &&
					 stream_id == channel->last_switch_stream &&
					 record->tid != channel->last_switch_tid;
	channel->last_switch_stream = stream_id;
	channel->last_switch_tid = record->tid;
}

uint64_t switches_cost_ns(struct engine *engine, bool closing)
{
	struct switch_cost *cost = &engine->switch_cost;
	const uint64_t count = engine->switches_out;
	const uint64_t handovers = MIN(cost->handovers, count);
	const uint64_t elapsed_ms = (clock_now_ns() - engine->start_ns) / NS_PER_MS;
	if (!cost->kernel && engine->scope.kind != TARGET_CPUS && count >= FEWEST_SWITCHES &&
	    count * 1000 >= elapsed_ms * FEWEST_PER_SECOND) {
		const int cpu = sysfs_first_cpu(&engine->scope.cpus, &engine->scope.cpus);
		struct error ignored;
		cost->kernel = engine->kernel;
		copy_attrs(cost, &engine->tracking, cpu);
		copy_attrs(cost, &engine->sampling, cpu);
		cost->calibrating =
			thread_start(&cost->thread, "ptop-calibrate", calibrate, cost, &ignored);
	}
	if (closing)
		switches_finish(engine);
	const uint64_t switch_ns = cost->switch_ns;
	return switch_ns ? (count - handovers) * switch_ns + handovers * cost->handover_ns
			 : UNKNOWN;
}

void switches_finish(struct engine *engine)
{
	struct switch_cost *cost = &engine->switch_cost;
	if (cost->calibrating)
		pthread_join(cost->thread, NULL);
	cost->calibrating = false;
	ARRAY_FREE(&cost->attrs);
}
