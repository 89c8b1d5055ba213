#include "pmu/capture/threads/measure_operations.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/thread.h"

enum {
	BATCHES = 5,
	TURNS_PER_BATCH = 12,
	BIRTHS_PER_BATCH = 5,
	MAPPINGS_PER_BATCH = 8,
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

static bool map_code(void *context)
{
	void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, *(const int *)context, 0);
	return code != MAP_FAILED && munmap(code, 1) == 0;
}

/* A thread's own clock misses its exit. Wall time includes other programs, and ptop's CPU time its
 * other threads, so the lesser of those two is used. The median batch is returned: the quickest
 * would be too low, as a timer is cheap to start while another is due before it. */
static uint64_t time_ns(struct bench *bench, bool (*operate)(void *), void *context, unsigned count)
{
	uint64_t batch_ns[BATCHES];
	for (int batch = 0; batch < BATCHES; batch++) {
		if (bench->ring.page)
			ring_discard(&bench->ring);
		const uint64_t start_cpu_ns = clock_process_cpu_ns();
		const uint64_t start_ns = clock_now_ns();
		for (unsigned done = 0; done < count; done++)
			if (!operate(context))
				return UNKNOWN;
		const uint64_t wall_ns = clock_now_ns() - start_ns;
		const uint64_t cpu_ns = clock_process_cpu_ns() - start_cpu_ns;
		batch_ns[batch] = MIN(wall_ns, cpu_ns) / count;
	}
	qsort(batch_ns, BATCHES, sizeof *batch_ns, compare_uint64);
	return batch_ns[BATCHES / 2];
}

/* False if the limit on descriptors kept it out. */
static bool add_event(struct bench *bench, struct perf_event_attr attr, int cpu)
{
	const int descriptor = kernel_open(bench->kernel, &attr, 0, cpu, -1, 0);
	if (descriptor < 0)
		return errno != EMFILE && errno != ENFILE;
	ARRAY_PUSH(&bench->descriptors, descriptor);
	if (attr.mmap && bench->ring.page && cpu == bench->ring.cpu)
		ring_add_writer(&bench->ring, descriptor);
	return true;
}

static bool add_columns(struct bench *bench, const struct thread_events *events)
{
	ARRAY_EACH(column, &events->columns) {
		struct perf_event_attr attr = column->attr;
		attr.disabled = attr.enable_on_exec = 0;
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

static uint64_t added_ns(uint64_t with_ns, uint64_t without_ns)
{
	return with_ns == UNKNOWN || without_ns == UNKNOWN ? UNKNOWN
							   : with_ns - MIN(with_ns, without_ns);
}

static void compare(struct bench *bench, const struct thread_events *events,
		    struct partner *unrelated, uint64_t ns[OPERATION_COUNT])
{
	AUTO_CLOSE int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	const uint64_t turn_ns = time_ns(bench, take_turn, unrelated, TURNS_PER_BATCH);
	const uint64_t birth_ns = time_ns(bench, start_and_join, NULL, BIRTHS_PER_BATCH);
	const uint64_t mapping_ns = time_ns(bench, map_code, &program, MAPPINGS_PER_BATCH);
	if (!add_columns(bench, events))
		return;
	ns[OPERATION_MAPPING] =
		added_ns(time_ns(bench, map_code, &program, MAPPINGS_PER_BATCH), mapping_ns);
	ns[OPERATION_SWITCH] =
		added_ns(time_ns(bench, take_turn, unrelated, TURNS_PER_BATCH), turn_ns);
	struct partner child;
	if (partner_start(&child)) {
		const uint64_t both_ns =
			added_ns(time_ns(bench, take_turn, &child, TURNS_PER_BATCH), turn_ns);
		ns[OPERATION_HANDOVER] = both_ns == UNKNOWN ? UNKNOWN : both_ns / 2;
		partner_end(&child);
	}
	/* A target that starts many threads has a guard. Waiting for each new thread causes a
	 * switch, whose cost is counted separately. */
	if (!events->guard.size || add_event(bench, events->guard, -1))
		ns[OPERATION_BIRTH] = added_ns(
			added_ns(time_ns(bench, start_and_join, NULL, BIRTHS_PER_BATCH), birth_ns),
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
