#include "pmu/capture/threads/measure_operations.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include "core/base/thread.h"
#include "pmu/cost/stopwatch.h"

enum {
	TURNS_PER_BATCH = 12,
	BIRTHS_PER_BATCH = 5,
	RING_BYTES = 16 * 1024,
};

/* The calling thread's copy of the target's events. */
struct bench {
	const struct kernel *kernel;
	struct ring ring;
	ARRAY(int) descriptors;
};

/* A thread that answers each time it is woken. */
struct partner {
	pthread_t thread;
	sem_t served;
	sem_t returned;
	bool over;
};

static void *answer(void *context)
{
	struct partner *partner = context;
	while (sem_wait(&partner->served) == 0 && !partner->over)
		sem_post(&partner->returned);
	return NULL;
}

static bool partner_start(struct partner *partner)
{
	struct error ignored;
	*partner = (struct partner){0};
	sem_init(&partner->served, 0, 0);
	sem_init(&partner->returned, 0, 0);
	return thread_start(&partner->thread, "ptop-calibrate", answer, partner, &ignored);
}

static void partner_end(struct partner *partner)
{
	partner->over = true;
	sem_post(&partner->served);
	pthread_join(partner->thread, NULL);
}

static bool take_turn(void *context)
{
	struct partner *partner = context;
	return sem_post(&partner->served) == 0 && sem_wait(&partner->returned) == 0;
}

static void *do_nothing(void *context)
{
	return context;
}

static bool start_and_join(void *context)
{
	pthread_t thread;
	return pthread_create(&thread, NULL, do_nothing, context) == 0 &&
	       pthread_join(thread, NULL) == 0;
}

/* False if the limit on descriptors kept it out. */
static bool add_event(struct bench *bench, struct perf_event_attr attr, int cpu)
{
	const int descriptor = kernel_open(bench->kernel, &attr, 0, cpu, -1, 0);
	if (descriptor < 0)
		return errno != EMFILE && errno != ENFILE;
	ARRAY_PUSH(&bench->descriptors, descriptor);
	if ((attr.mmap || attr.context_switch) && bench->ring.page && cpu == bench->ring.cpu)
		ring_add_writer(&bench->ring, descriptor);
	return true;
}

static bool add_columns(struct bench *bench, const struct thread_events *events)
{
	ARRAY_EACH(column, &events->columns) {
		struct perf_event_attr attr = column->attr;
		attr.enable_on_exec = 0;
		attr.disabled = column->purpose == PURPOSE_SWITCHES && events->switches_paused;
		/* Samples have their own cost, and such an event might take one at each switch. A
		 * timer keeps its period: setting the CPU's next interrupt is most of its cost. */
		const bool is_timer = event_role(event_kind_of(&attr, ""))->cpu_time;
		if (column->purpose == PURPOSE_SAMPLES && !is_timer) {
			attr.freq = 0;
			attr.sample_period = INT32_MAX;
		}
		if (!add_event(bench, attr, column->cpu))
			return false;
	}
	return true;
}

static void compare(struct bench *bench, const struct thread_events *events,
		    struct partner *unrelated, uint64_t ns[OPERATION_COUNT])
{
	const uint64_t turn_ns = stopwatch_ns(&bench->ring, take_turn, unrelated, TURNS_PER_BATCH);
	const uint64_t birth_ns =
		stopwatch_ns(&bench->ring, start_and_join, NULL, BIRTHS_PER_BATCH);
	const uint64_t mapping_ns = stopwatch_mapping_ns(&bench->ring);
	if (!add_columns(bench, events))
		return;
	ns[OPERATION_MAPPING] = stopwatch_added_ns(stopwatch_mapping_ns(&bench->ring), mapping_ns);
	ns[OPERATION_SWITCH] = stopwatch_added_ns(
		stopwatch_ns(&bench->ring, take_turn, unrelated, TURNS_PER_BATCH), turn_ns);
	struct partner child;
	if (partner_start(&child)) {
		const uint64_t both_ns = stopwatch_added_ns(
			stopwatch_ns(&bench->ring, take_turn, &child, TURNS_PER_BATCH), turn_ns);
		ns[OPERATION_HANDOVER] = both_ns == UNKNOWN ? UNKNOWN : both_ns / 2;
		partner_end(&child);
	}
	/* A target that starts many threads has a guard. Waiting for each new thread causes a
	 * switch, whose cost is counted separately. */
	if (!events->guard.size || add_event(bench, events->guard, -1))
		ns[OPERATION_BIRTH] = stopwatch_added_ns(
			stopwatch_added_ns(
				stopwatch_ns(&bench->ring, start_and_join, NULL, BIRTHS_PER_BATCH),
				birth_ns),
			ns[OPERATION_SWITCH]);
}

void thread_events_init(struct thread_events *events, const struct event_table *tracking,
			const struct event_table *samplers, const struct perf_event_attr *guard)
{
	*events = (struct thread_events){.kernel = samplers->kernel, .guard = *guard};
	ARRAY_EACH(column, &tracking->columns)
		ARRAY_PUSH(&events->columns, *column);
	ARRAY_EACH(column, &samplers->columns)
		ARRAY_PUSH(&events->columns, *column);
}

void measure_operations(const void *thread_events, uint64_t ns[OPERATION_COUNT])
{
	const struct thread_events *events = thread_events;
	const struct kernel *kernel = events->kernel;
	const int cpu = sched_getcpu();
	cpu_set_t here = {0};
	CPU_SET((size_t)cpu, &here);
	struct partner unrelated;
	if (sched_setaffinity(0, sizeof here, &here) != 0 || !partner_start(&unrelated))
		return;
	struct bench bench = {.kernel = kernel};
	const uint64_t ring_bytes = MAX(RING_BYTES, (uint64_t)getpagesize());
	/* The ring's event goes on the main thread: here it would act as a guard. */
	ring_open(&bench.ring, kernel, getpid(), cpu, ring_bytes, ring_bytes);
	compare(&bench, events, &unrelated, ns);
	partner_end(&unrelated);
	ARRAY_EACH(descriptor, &bench.descriptors)
		kernel->close(*descriptor);
	ARRAY_FREE(&bench.descriptors);
	if (bench.ring.page)
		ring_close(&bench.ring);
}
